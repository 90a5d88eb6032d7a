// A scrolling grid that holds elements only for the cells in sight, so that its length costs nothing.

import { el } from "./dom";

interface Cells {
  count: number;
  height: number;
  /** The least width of a cell. Without one, a cell is a whole row. */
  width?: number;
  render(index: number): HTMLElement;
}

const SPARE_ROWS = 2;

/** Browsers cannot scroll through more pixels than about twice this. */
export const MOST_PIXELS = 15_000_000;

export class VirtualGrid {
  columns = 1;
  private cells: Cells = { count: 0, height: 1, render: () => el("div") };
  private readonly shown = new Map<number, HTMLElement>();
  private readonly canvas = el("div", "virtual");

  constructor(private readonly viewport: HTMLElement) {
    this.canvas.role = "presentation";
    viewport.replaceChildren(this.canvas);
    viewport.addEventListener("scroll", () => this.update());
    new ResizeObserver(() => this.show()).observe(viewport);
  }

  get page(): number {
    return this.columns * Math.max(1, Math.floor(this.viewport.clientHeight / this.cells.height));
  }

  show(cells = this.cells): void {
    this.cells = cells;
    this.columns = cells.width ? Math.max(1, Math.floor(this.viewport.clientWidth / cells.width)) : 1;
    this.canvas.style.height = `${Math.ceil(cells.count / this.columns) * cells.height}px`;
    this.canvas.replaceChildren();
    this.shown.clear();
    this.update();
  }

  reveal(index: number): void {
    const { viewport, cells } = this;
    const top = Math.floor(index / this.columns) * cells.height;
    viewport.scrollTop = Math.min(
      top,
      Math.max(viewport.scrollTop, top + cells.height - viewport.clientHeight),
    );
    this.update();
  }

  /** The element of each cell in sight, by its index. */
  visible(): ReadonlyMap<number, HTMLElement> {
    return this.shown;
  }

  private update(): void {
    const { viewport, cells, columns } = this;
    const first = Math.max(0, Math.floor(viewport.scrollTop / cells.height) - SPARE_ROWS) * columns;
    const rows = Math.ceil((viewport.scrollTop + viewport.clientHeight) / cells.height) + SPARE_ROWS;
    const end = Math.min(cells.count, rows * columns);
    for (const [index, element] of this.shown) {
      if (index >= first && index < end) continue;
      element.remove();
      this.shown.delete(index);
    }
    for (let index = first; index < end; index++) {
      if (this.shown.has(index)) continue;
      const element = cells.render(index);
      const [top, left] = [Math.floor(index / columns) * cells.height, ((index % columns) * 100) / columns];
      element.style.cssText = `top:${top}px;left:${left}%;width:${100 / columns}%;height:${cells.height}px`;
      this.canvas.append(element);
      this.shown.set(index, element);
    }
  }
}
