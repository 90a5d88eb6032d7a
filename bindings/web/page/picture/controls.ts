// The picture tab: the canvas, and the controls that say how to read the payload.

import { byId, input, offer, select } from "../dom";
import type { Game, Item } from "../game";
import type { Bytes } from "../protocol";
import { readIff } from "./iff";
import { LAYOUTS, type LayoutName, MOST_COLUMNS, type View } from "./layouts";
import { guessPalette, PALETTE_FORMATS, type Palette, type PaletteFormat } from "./palettes";
import { draw, guessLayout, guessView, open } from "./picture";

/** A larger asset is listed as a palette only after the user has chosen it as one. */
const LARGEST_PALETTE = 1024;

const payloadOf = (item: Item): Bytes => item.versions.at(-1) ?? new Uint8Array();
const whole = (field: HTMLInputElement, least: number, most: number) =>
  Math.max(least, Math.min(most, Math.floor(field.valueAsNumber) || least));

export class PictureControls {
  /** The last layout and palette that the user chose serve every asset that has none of its own. */
  private layout: LayoutName = "rows";
  private palette?: Palette;
  private guesses = new WeakMap<Bytes, View>();
  private item?: Item;
  private items: Item[] = [];

  constructor(private readonly changed: () => void) {
    offer(
      select("palette-format"),
      Object.entries(PALETTE_FORMATS).map(([name, { label }]) => [name, label]),
    );
    select("layout").onchange = () => this.guess(select("layout").value as View["layout"]);
    select("depth").onchange = () =>
      this.guess(select("layout").value as LayoutName, Number(select("depth").value));
    input("width").oninput = input("skip").oninput = () => this.resize();
    input("width").onchange = input("skip").onchange = () => this.show(this.item);
    select("palette").onchange = () =>
      this.takePalette(this.items.find((it) => it.path === select("palette").value));
    select("palette-format").onchange = input("palette-skip").onchange = () => {
      const format = select("palette-format").value as PaletteFormat;
      const palette = this.item && this.viewOf(this.item).palette;
      if (palette)
        this.usePalette({ ...palette, format, skip: whole(input("palette-skip"), 0, palette.bytes.length) });
    };
    select("zoom").onchange = () => this.paint();
  }

  open(game: Game): void {
    this.layout = guessLayout(game.name, game.summary?.media ?? []);
    this.palette = undefined;
    this.guesses = new WeakMap();
    this.items = game.items;
    this.listPalettes();
  }

  viewOf(item: Item): View {
    if (item.view) return { palette: item.view.layout === "iff" ? undefined : this.palette, ...item.view };
    const [original] = item.versions;
    const guess = this.guesses.get(original) ?? guessView(original, readIff(original) ? "iff" : this.layout);
    this.guesses.set(original, guess);
    return guess.layout === "iff" ? guess : { ...guess, palette: this.palette };
  }

  /** Colours the pictures with an asset, or with grey. */
  takePalette(source?: Item): void {
    const layout = this.item ? this.viewOf(this.item).layout : this.layout;
    this.palette = source && guessPalette(source.path, payloadOf(source), layout);
    this.listPalettes();
    this.usePalette(this.palette);
  }

  show(item?: Item): void {
    this.item = item;
    if (!item) return;
    const view = this.viewOf(item);
    const layouts = Object.entries(LAYOUTS).map(([name, { label }]): [string, string] => [name, label]);
    offer(select("layout"), readIff(payloadOf(item)) ? [["iff", "IFF"], ...layouts] : layouts, view.layout);
    const { depths, step } = LAYOUTS[view.layout === "iff" ? "rows" : view.layout];
    const choices = depths.toSorted().map((depth): [string, string] => [`${depth}`, `${2 ** depth}`]);
    offer(select("depth"), choices, `${view.depth}`);
    Object.assign(input("width"), { value: view.width, step, min: step, max: MOST_COLUMNS });
    input("skip").valueAsNumber = view.skip;
    byId("geometry").hidden = view.layout === "iff";
    select("palette").value = view.palette?.path ?? "";
    byId("palette-details").hidden = !view.palette;
    select("palette-format").value = view.palette?.format ?? "";
    input("palette-skip").valueAsNumber = view.palette?.skip ?? 0;
    this.paint();
  }

  private listPalettes(): void {
    const isOffered = ({ path, kind, bytes, streamBytes, failure }: Item) =>
      path === this.palette?.path ||
      kind === "iff-picture" ||
      (!failure && kind !== "text" && bytes <= LARGEST_PALETTE && (bytes % 16 === 0 || streamBytes === null));
    const offered = this.items.filter(isOffered).map(({ path, name }): [string, string] => [path, name]);
    offer(select("palette"), [["", "Grey, or its own"], ...offered]);
  }

  private guess(layout: View["layout"], depth?: number): void {
    if (!this.item) return;
    const { skip } = this.viewOf(this.item);
    if (layout !== "iff" && layout !== this.layout) [this.layout, this.guesses] = [layout, new WeakMap()];
    this.item.view = { ...guessView(payloadOf(this.item), layout, depth), skip };
    this.show(this.item);
    this.changed();
  }

  private resize(): void {
    if (!this.item) return;
    const step = Number(input("width").step);
    const width = step * Math.round(whole(input("width"), step, MOST_COLUMNS) / step);
    const { layout, depth } = this.viewOf(this.item);
    this.item.view = {
      ...this.item.view,
      layout,
      depth,
      width,
      skip: whole(input("skip"), 0, payloadOf(this.item).length),
    };
    this.paint();
    this.changed();
  }

  private usePalette(palette?: Palette): void {
    this.palette = palette;
    if (this.item) this.item.view = { ...this.viewOf(this.item), palette };
    this.show(this.item);
    this.changed();
  }

  private paint(): void {
    if (!this.item) return;
    const canvas = byId<HTMLCanvasElement>("picture");
    draw(canvas, open(payloadOf(this.item), this.viewOf(this.item)));
    const fitting = Math.max(1, Math.min(4, Math.floor(byId("stage").clientWidth / canvas.width)));
    canvas.style.width = `${canvas.width * (Number(select("zoom").value) || fitting)}px`;
    byId("dimensions").textContent = `${canvas.width} × ${canvas.height}`;
  }
}
