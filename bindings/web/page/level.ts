// The editor of a level: the map, its tiles beside it, and the tools. Each stroke is one step.

import { type Block, Cells, TURNS } from "./cells";
import { button, type Child, el, number, sentence } from "./dom";
import { takeFile } from "./drafts";
import type { Game } from "./game";
import type { Item } from "./items";
import { paletteOffers, tileOffers } from "./offers";
import { tell } from "./status";
import { type Point, type View, Viewport } from "./viewport";

const TOOLS = {
  stamp: "Stamp (Enter)",
  fill: "Fill (F)",
  pick: "Pick a block (P, or the right button)",
  pan: "Pan (the middle button, or the arrow keys)",
};
type Tool = keyof typeof TOOLS;

/** What stays when the editor is drawn again. */
interface Desk {
  map: View;
  tiles: View;
  tool: Tool;
  brush: Block;
}

const desks = new WeakMap<Item, Desk>();

/** The cells from one to another, so that a quick stroke leaves no gaps. */
function line([x, y]: Point, [toX, toY]: Point): Point[] {
  const steps = Math.max(Math.abs(toX - x), Math.abs(toY - y), 1);
  const at = (from: number, to: number, nth: number) => Math.round(from + ((to - from) * nth) / steps);
  return Array.from({ length: steps + 1 }, (_, nth) => [at(x, toX, nth), at(y, toY, nth)]);
}

interface Dragging {
  move?: (event: PointerEvent) => void;
  end?: () => void;
}

/** Calls `move` for the pointer until it is let go, and then `end`. */
function drag(start: PointerEvent, { move = () => {}, end = () => {} }: Dragging): void {
  const canvas = start.target as HTMLElement;
  const hover = canvas.onpointermove;
  canvas.focus();
  canvas.setPointerCapture(start.pointerId);
  canvas.onpointermove = move;
  canvas.onpointerup = canvas.onpointercancel = () => {
    Object.assign(canvas, { onpointermove: hover, onpointerup: null, onpointercancel: null });
    end();
  };
  move(start);
}

class LevelEditor {
  readonly cells: Cells;
  readonly map: Viewport;
  readonly tiles: Viewport;
  readonly place = el("span", "faint figure");

  constructor(
    private readonly game: Game,
    private readonly item: Item,
    readonly desk: Desk,
  ) {
    const { value: board, download } = game.forEditor("board", item);
    this.cells = new Cells(board, download);
    this.map = new Viewport(this.cells.canvas, [board.width, board.height], board.tile, desk.map);
    this.tiles = new Viewport(this.cells.sheet, this.cells.sheetSize, board.tile, desk.tiles, true);
    Object.assign(this.map.canvas, {
      id: "level-map",
      role: "application",
      ariaLabel: "The level. The arrow keys move, Shift marks a block, Enter stamps, F fills and P picks",
      onpointerdown: (event: PointerEvent) => this.press(event),
      onpointermove: (event: PointerEvent) => this.point(this.map.cellAt(event)),
      onkeydown: (event: KeyboardEvent) => this.type(event),
      oncontextmenu: () => false,
    });
    Object.assign(this.tiles.canvas, {
      id: "level-tiles",
      role: "application",
      ariaLabel: "Its tiles. The arrow keys choose one, and Shift a block",
      onpointerdown: (event: PointerEvent) => this.mark(this.tiles, event, () => this.takeTiles()),
      onkeydown: (event: KeyboardEvent) => {
        if (!this.tiles.moveByKey(event)) return;
        event.preventDefault();
        this.takeTiles();
      },
    });
    this.takeBrush(desk.brush);
  }

  /** Mirrors the brush across or down. */
  turn(axis: 0 | 1): void {
    const turned = this.desk.brush.map((ids) => ids.map((id) => id && (id ^ TURNS[axis]) >>> 0));
    this.takeBrush(axis === 0 ? turned.map((ids) => ids.reverse()) : turned.reverse());
  }

  private point(cell: Point): void {
    const { width, height } = this.cells.board;
    this.map.view.cursor = cell;
    this.place.textContent = `${cell.join(", ")} of ${number(width)} × ${number(height)}`;
    this.map.redraw();
  }

  private takeBrush(brush: Block): void {
    this.desk.brush = brush;
    this.map.frame = [brush[0].length, brush.length];
    this.point(this.map.view.cursor);
  }

  private takeTiles(): void {
    const [[left, top], [width, height]] = this.tiles.block;
    const row = (y: number) =>
      Array.from({ length: width }, (_, x) => 1 + (top + y) * this.tiles.cells[0] + left + x);
    this.takeBrush(Array.from({ length: height }, (_, y) => row(y)));
  }

  private pick(): void {
    const brush = this.cells.block(...this.map.block);
    this.map.view.anchor = undefined;
    this.takeBrush(brush);
  }

  private mark(port: Viewport, start: PointerEvent, end: () => void): void {
    port.view.anchor = port.cellAt(start);
    const move = (event: PointerEvent) => {
      port.view.cursor = port.cellAt(event);
      port.redraw();
    };
    drag(start, { move, end });
  }

  private save(): void {
    const failure = takeFile(this.game, this.item, ".tmx", this.cells.tmx);
    this.map.redraw();
    if (!failure) return;
    // With no focus, the editor is drawn again as the game has it.
    this.map.canvas.blur();
    this.game.dispatchEvent(new Event("look"));
    tell(sentence(failure.text), true);
  }

  private press(start: PointerEvent): void {
    const { map, cells, desk } = this;
    const tool = [desk.tool, "pan", "pick"][start.button];
    let last = start;
    const pan = (event: PointerEvent) => {
      map.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    const stamp = (event: PointerEvent) => {
      const cell = map.cellAt(event);
      for (const at of line(map.view.cursor, cell)) cells.stamp(desk.brush, at);
      this.point(cell);
    };
    start.preventDefault();
    this.point(map.cellAt(start));
    if (tool === "pick") this.mark(map, start, () => this.pick());
    if (tool === "pan") drag(start, { move: pan });
    if (tool === "stamp") drag(start, { move: stamp, end: () => this.save() });
    if (tool === "fill") drag(start, { end: () => this.apply("fill") });
  }

  private apply(tool: "stamp" | "fill"): void {
    this.cells[tool](this.desk.brush, this.map.view.cursor);
    this.save();
  }

  private type(event: KeyboardEvent): void {
    const { board } = this.cells;
    const actions: Record<string, () => unknown> = {
      Enter: () => this.apply("stamp"),
      Space: () => this.apply("stamp"),
      KeyF: () => this.apply("fill"),
      KeyP: () => this.pick(),
      x: () => board.may_mirror && this.turn(0),
      y: () => board.may_flip && this.turn(1),
      "+": () => this.map.zoomBy(2),
      "-": () => this.map.zoomBy(0.5),
    };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[event.key] ?? actions[event.code];
    if (!action && !this.map.moveByKey(event)) return;
    event.preventDefault();
    action?.();
    this.point(this.map.view.cursor);
  }
}

function toolButtons(desk: Desk): HTMLElement {
  const buttons = (Object.keys(TOOLS) as Tool[]).map((tool) => {
    const choose = () => {
      desk.tool = tool;
      for (const other of buttons) other.ariaPressed = String(other.value === tool);
    };
    const keys = { value: tool, title: TOOLS[tool], ariaPressed: String(tool === desk.tool) };
    return Object.assign(button(sentence(tool).slice(0, -1), choose), keys);
  });
  return Object.assign(el("div", "switch", ...buttons), { role: "group", ariaLabel: "Tool" });
}

export function level(game: Game, item: Item): Child[] {
  const view = (): View => ({ corner: [0, 0], cursor: [0, 0] });
  const desk: Desk = desks.get(item) ?? { map: view(), tiles: view(), tool: "stamp", brush: [[1]] };
  desks.set(item, desk);
  const editor = new LevelEditor(game, item, desk);
  const { map, tiles, cells } = editor;
  const sets = [item.form.tiles ?? []].flat().flatMap((path) => game.find(path) ?? []);
  const toolbar = el(
    "div",
    "toolbar under",
    toolButtons(desk),
    cells.board.may_mirror &&
      Object.assign(
        button("Mirror", () => editor.turn(0)),
        { title: "Mirror the stamp (X)" },
      ),
    cells.board.may_flip &&
      Object.assign(
        button("Flip", () => editor.turn(1)),
        { title: "Turn the stamp over (Y)" },
      ),
    Object.assign(
      button("−", () => map.zoomBy(0.5)),
      { ariaLabel: "Zoom out" },
    ),
    Object.assign(
      button("+", () => map.zoomBy(2)),
      { ariaLabel: "Zoom in" },
    ),
    button("Fit", () => map.zoomBy()),
    editor.place,
  );
  const colours = !item.form.palette && paletteOffers(game, sets);
  return [tileOffers(game, item), colours, toolbar, el("div", "level", map.canvas, tiles.canvas)];
}
