// One sprite of a sheet: choosing it, and showing it large.

import { button, type Child, el, input, save } from "./dom";
import { type Answer, now } from "./engine";
import type { Game } from "./game";
import type { Item } from "./items";
import type { Cell } from "./protocol";
import { canvasOf } from "./thumbnails";

const chosen = new WeakMap<Item, string>();

/** What follows the bank's name in that of the sprite that was clicked. */
export const chosenSprite = (item?: Item) => item && chosen.get(item);

export function spriteOf(sheet: HTMLCanvasElement, { x, y, width, height }: Cell): HTMLCanvasElement {
  const canvas = Object.assign(el("canvas", "sprite"), { width, height });
  canvas.getContext("2d")?.drawImage(sheet, -x, -y);
  return canvas;
}

/** The sprites of `view` that `other` has not got, or has with other pixels. */
export function changedSprites(view: Answer<"view">, other: Answer<"view">): HTMLCanvasElement[] {
  const rowsOf = ({ value, download }: Answer<"view">, { x, y, width, height }: Cell) => {
    const start = (row: number) => 4 * ((y + row) * value.width + x);
    return Array.from({ length: height }, (_, row) => download.subarray(start(row), start(row) + 4 * width));
  };
  const others = new Map(other.value.sprites.map((cell) => [cell.suffix, rowsOf(other, cell).join(";")]));
  const changed = view.value.sprites.filter(
    (cell) => others.get(cell.suffix) !== rowsOf(view, cell).join(";"),
  );
  const sheet = canvasOf(view);
  return changed.map((cell) => spriteOf(sheet, cell));
}

/** Lets the user click a sprite of `sheet`, and gives the controls of the one that is chosen. */
export function spriteControls(
  game: Game,
  item: Item,
  sheet: HTMLCanvasElement,
  cells: Cell[],
  redraw: () => void,
): Child {
  if (cells.length === 0) return;
  sheet.onclick = ({ offsetX, offsetY }) => {
    // The sheet is centred in its box, and keeps its shape.
    const scale = Math.min(sheet.clientWidth / sheet.width, sheet.clientHeight / sheet.height);
    const x = (offsetX - sheet.clientWidth / 2) / scale + sheet.width / 2;
    const y = (offsetY - sheet.clientHeight / 2) / scale + sheet.height / 2;
    const gap = (it: Cell) => Math.max(it.x - x, x - it.x - it.width, it.y - y, y - it.y - it.height);
    chosen.set(item, cells.reduce((best, cell) => (gap(cell) < gap(best) ? cell : best)).suffix);
    redraw();
  };
  const cell = cells.find(({ suffix }) => suffix === chosen.get(item));
  if (!cell) return el("p", "faint under", "Click a sprite to save it or to replace it.");
  const saveIt = () => {
    const { args, stores } = game.shelf([item]);
    const { value, download } = now("export", { ...args, paths: [item.path], sprite: cell.suffix }, stores);
    save(value, download);
  };
  return el(
    "div",
    "toolbar under",
    spriteOf(sheet, cell),
    el("span", "figure", `${cell.suffix.slice(1)}, ${cell.width} × ${cell.height}`),
    button("Save sprite", saveIt),
    button("Replace sprite…", () => input("pick-file").click()),
  );
}
