// The cells of a level as Tiled numbers them, and the canvas that they are drawn on.

import { el } from "./dom";
import type { Board, Bytes } from "./protocol";
import { canvasOf } from "./thumbnails";
import type { Point } from "./viewport";

/** The flags of an id that mirror a tile across, and down. */
export const TURNS = [2 ** 31, 2 ** 30];

/** A browser draws no canvas with a longer side, or with more pixels. */
const LONGEST_SIDE = 1 << 14;
const MOST_PIXELS = 1 << 26;

/** The ids of the first layer of a .tmx file. */
const LAYER = /(?<=<data encoding="csv">)[^<]*/;

/** Some rows of ids. */
export type Block = number[][];

export class Cells {
  readonly canvas: HTMLCanvasElement;
  readonly sheet: HTMLCanvasElement;
  /** How many tiles lie side by side on the sheet, and one below another. */
  readonly sheetSize: Point;
  private readonly ids: number[];
  private readonly context: CanvasRenderingContext2D;
  private readonly scale: number;

  constructor(
    readonly board: Board,
    pixels: Bytes,
  ) {
    const { sheet, tile } = board;
    this.sheet = canvasOf({ value: { width: sheet[0], height: sheet[1] }, download: pixels });
    this.sheetSize = [sheet[0] / tile[0], sheet[1] / tile[1]];
    this.ids = (board.tmx.match(LAYER)?.[0] ?? "").split(",").map(Number);
    const [wide, high] = [board.width * tile[0], board.height * tile[1]];
    this.scale = Math.min(1, LONGEST_SIDE / Math.max(wide, high), Math.sqrt(MOST_PIXELS / (wide * high)));
    this.canvas = Object.assign(el("canvas"), { width: wide * this.scale, height: high * this.scale });
    this.context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
    for (const at of this.ids.keys()) this.draw(at);
  }

  get tmx(): string {
    return this.board.tmx.replace(LAYER, this.ids.join());
  }

  block([left, top]: Point, [width, height]: Point): Block {
    const start = (row: number) => (top + row) * this.board.width + left;
    return Array.from({ length: height }, (_, row) => this.ids.slice(start(row), start(row) + width));
  }

  stamp(brush: Block, [left, top]: Point): void {
    const { width, height } = this.board;
    for (const [row, ids] of brush.slice(0, height - top).entries()) {
      for (const [column, id] of ids.slice(0, width - left).entries())
        this.set((top + row) * width + left + column, id);
    }
  }

  /** Lays the brush as a pattern over all the equal cells that hang together with one. */
  fill(brush: Block, [x, y]: Point): void {
    const { width } = this.board;
    const old = this.ids[y * width + x];
    const region = new Set([y * width + x]);
    for (const at of region) {
      const around = [
        at - width,
        at + width,
        at % width > 0 ? at - 1 : -1,
        (at + 1) % width > 0 ? at + 1 : -1,
      ];
      for (const other of around) if (this.ids[other] === old) region.add(other);
    }
    for (const at of region) {
      const ids = brush.at((Math.floor(at / width) - y) % brush.length) as number[];
      this.set(at, ids.at(((at % width) - x) % ids.length) as number);
    }
  }

  private set(at: number, id: number): void {
    if (this.ids[at] === id) return;
    this.ids[at] = id;
    this.draw(at, true);
  }

  private draw(at: number, isOverOther = false): void {
    const { context, scale, board } = this;
    const [width, height] = board.tile;
    const id = this.ids[at];
    const [across, down] = TURNS.map((flag) => (id & flag ? -1 : 1));
    const [x, y] = [at % board.width, Math.floor(at / board.width)];
    context.setTransform(
      across * scale,
      0,
      0,
      down * scale,
      (x + 0.5) * width * scale,
      (y + 0.5) * height * scale,
    );
    if (isOverOther) context.clearRect(-width / 2, -height / 2, width, height);
    const tile = (id % TURNS[1]) - 1;
    const [left, top] = [(tile % this.sheetSize[0]) * width, Math.floor(tile / this.sheetSize[0]) * height];
    if (tile >= 0)
      context.drawImage(this.sheet, left, top, width, height, -width / 2, -height / 2, width, height);
  }
}
