// The map of the game: its files end to end, with their streams, padding, damage and edits.

import { byId, hex } from "./dom";
import type { Game } from "./game";
import { type Item, isEdited } from "./items";

/** What matters is at least this wide, however small it is. */
const MARK_WIDTH = 3;

export class GameMap {
  private readonly canvas = byId<HTMLCanvasElement>("map");
  private game?: Game;
  private selected?: Item;
  private placed: [Item, number][] = [];
  private total = 1;

  constructor(choose: (item: Item) => void) {
    this.canvas.onclick = (event) => {
      const item = this.itemAt(event);
      if (item) choose(item);
    };
    this.canvas.onmousemove = (event) => {
      this.canvas.title = this.itemAt(event)?.name ?? "";
    };
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  show(game: Game, selected?: Item): void {
    [this.game, this.selected] = [game, selected];
    const starts = new Map<string, number>();
    this.total = 0;
    for (const file of game.summary?.files ?? []) {
      starts.set(file, this.total);
      this.total += game.source.files.get(file)?.size ?? 0;
    }
    const streams = game.items.filter((item) => item.offset !== null);
    this.placed = streams.map((item) => [item, (starts.get(item.file) ?? 0) + (item.offset ?? 0)]);
    // An offset in a zip counts in what is unzipped.
    const ends = this.placed.map(([item, start]) => start + (item.stream_bytes ?? 0));
    const reach = ends.reduce((a, b) => Math.max(a, b), this.total);
    // A disk may have a stream in pieces, so its length can seem to reach behind the disk's end.
    this.total = game.overview?.has_disk
      ? (game.overview.image_bytes ?? reach)
      : Math.max(reach, game.overview?.image_bytes ?? 0);
    byId("map-end").textContent = `0x${hex(this.total)}`;
    this.draw();
  }

  private itemAt({ offsetX }: MouseEvent): Item | undefined {
    const at = (offsetX / this.canvas.clientWidth) * this.total;
    const gap = ([item, start]: [Item, number]) =>
      Math.max(start - at, at - start - (item.stream_bytes ?? 0));
    return this.placed.reduce((best, one) => (gap(one) < gap(best) ? one : best), this.placed[0])?.[0];
  }

  private draw(): void {
    const { canvas } = this;
    const context = canvas.getContext("2d");
    if (!this.game || !context) return;
    const [width, height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    Object.assign(canvas, { width, height });
    const scale = width / this.total;
    const layer = (colour: string, span: (item: Item) => [number, number] | false, least = 0, top = 0) => {
      context.fillStyle = getComputedStyle(canvas).getPropertyValue(colour);
      for (const [item, start] of this.placed) {
        const [from, length] = span(item) || [0, -1];
        // A gap tells neighbours apart where they are wide enough for one.
        const gap = length * scale > 6 ? 1 : 0;
        if (length >= 0)
          context.fillRect((start + from) * scale, top, Math.max(least, length * scale - gap), height);
      }
    };
    const stream = (item: Item): [number, number] => [0, item.failure ? 0 : (item.stream_bytes ?? 0)];
    layer("--stream", stream);
    layer("--padding", (item) => [item.stream_bytes ?? 0, item.padding]);
    layer("--bad", (item) => item.failure !== null && stream(item), MARK_WIDTH);
    layer("--edit", (item) => isEdited(item) && stream(item), MARK_WIDTH);
    layer("--text", (item) => item === this.selected && stream(item), MARK_WIDTH, height * 0.85);
  }
}
