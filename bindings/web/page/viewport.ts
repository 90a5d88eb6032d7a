// A window on a large canvas of cells, which the user can pan and zoom. It has a cursor for the mouse and the keyboard.

import { el } from "./dom";

export type Point = [number, number];

/** Where the window looks, in cells and in pixels for each pixel, and what is marked in it. */
export interface View {
  corner: Point;
  /** With none, all is fitted in. */
  zoom?: number;
  cursor: Point;
  /** The other corner of a block that is being marked. */
  anchor?: Point;
}

const MOST_ZOOM = 16;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const within = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

export class Viewport {
  readonly canvas = Object.assign(el("canvas", "well"), { tabIndex: 0 });
  /** The size of the frame at the cursor, while no block is being marked. */
  frame: Point = [1, 1];
  private isDue = false;

  /** `source` has so many `cells`, each of which counts as a `tile` of so many pixels. It is fitted across only if it `scrolls`. */
  constructor(
    private readonly source: HTMLCanvasElement,
    readonly cells: Point,
    private readonly tile: Point,
    readonly view: View,
    private readonly scrolls = false,
  ) {
    view.cursor = this.inside(view.cursor);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      if (scrolls) this.pan(0, -event.deltaY);
      else this.zoomBy(2 ** (-event.deltaY / 400), [event.offsetX, event.offsetY]);
    };
  }

  /** The corner and the size of what is marked. */
  get block(): [Point, Point] {
    const { cursor, anchor = cursor } = this.view;
    const corner = cursor.map((at, axis) => Math.min(at, anchor[axis])) as Point;
    return [corner, cursor.map((at, axis) => Math.abs(at - anchor[axis]) + 1) as Point];
  }

  private get size(): Point {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  private get fitting(): number {
    const [across, down] = this.size.map((side, axis) => side / (this.cells[axis] * this.tile[axis]));
    return this.scrolls ? across : Math.min(across, down);
  }

  /** The pixels of the window that a cell takes. */
  private get scale(): Point {
    return this.tile.map((side) => side * (this.view.zoom ?? this.fitting)) as Point;
  }

  private inside(cell: number[]): Point {
    return cell.map((at, axis) => within(Math.floor(at), 0, this.cells[axis] - 1)) as Point;
  }

  cellAt({ offsetX, offsetY }: MouseEvent): Point {
    return this.inside([offsetX, offsetY].map((at, axis) => this.view.corner[axis] + at / this.scale[axis]));
  }

  pan(across: number, down: number): void {
    this.view.corner = [across, down].map(
      (by, axis) => this.view.corner[axis] - by / this.scale[axis],
    ) as Point;
    this.redraw();
  }

  /** What lies `around` a point of the window stays there. With no factor, all is fitted in. */
  zoomBy(factor?: number, around = this.size.map((side) => side / 2)): void {
    const zoom = factor && Math.min(MOST_ZOOM, (this.view.zoom ?? this.fitting) * factor);
    this.pan(-around[0], -around[1]);
    this.view.zoom = zoom && zoom > this.fitting ? zoom : undefined;
    this.pan(around[0], around[1]);
  }

  /** Moves the cursor by an arrow key, and keeps it in sight. With Shift, that marks a block. It tells whether the key was one. */
  moveByKey({ key, shiftKey }: KeyboardEvent): boolean {
    const { view } = this;
    if (!(key in ARROWS)) return false;
    view.anchor = shiftKey ? (view.anchor ?? view.cursor) : undefined;
    view.cursor = this.inside(view.cursor.map((at, axis) => at + ARROWS[key][axis]));
    const inSight = (at: number, axis: number) =>
      within(view.corner[axis], at + 1 - this.size[axis] / this.scale[axis], at);
    view.corner = view.cursor.map(inSight) as Point;
    this.redraw();
    return true;
  }

  redraw(): void {
    if (!this.isDue) requestAnimationFrame(() => this.draw());
    this.isDue = true;
  }

  private draw(): void {
    const { canvas, view, cells, size, scale } = this;
    const context = canvas.getContext("2d");
    this.isDue = false;
    if (!context || size.includes(0)) return;
    // What is smaller than the window lies in its middle.
    view.corner = view.corner.map((at, axis) => {
      const spare = cells[axis] - size[axis] / scale[axis];
      return spare < 0 && !this.scrolls ? spare / 2 : within(at, 0, spare);
    }) as Point;
    const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...size);
    const area = (corner: Point, count: Point) =>
      [
        ...corner.map((at, axis) => (at - view.corner[axis]) * scale[axis]),
        ...count.map((it, axis) => it * scale[axis]),
      ] as [number, number, number, number];
    context.imageSmoothingEnabled = scale[0] < this.tile[0];
    context.drawImage(this.source, ...area([0, 0], cells));
    const marked = view.anchor ? area(...this.block) : area(view.cursor, this.frame);
    for (const [strokeStyle, lineWidth] of [
      ["#000", 3],
      ["#fff", 1],
    ] as const) {
      Object.assign(context, { strokeStyle, lineWidth }).strokeRect(...marked);
    }
  }
}
