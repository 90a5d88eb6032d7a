// The list and the gallery of a game's assets, with their filter, order and search.

import { byId, count, el, hex, input, number, offer, select, switcher } from "./dom";
import { fileName, type Game, type Item, isEdited } from "./game";
import type { View } from "./picture/layouts";
import { bytesNeedle, search, textNeedle } from "./search";
import { attempt } from "./status";
import { thumbnail } from "./thumbnails";
import { VirtualGrid } from "./virtual";

const ROW = { height: 30 };
const CARD = { width: 136, height: 132 };

const kindOf = (item: Item) => (item.failure ? "damaged" : (item.kind ?? "data"));
const sizeOf = (item: Item) => item.versions.at(-1)?.length ?? item.bytes;
const byText = new Intl.Collator("en").compare;

const ORDERS: Record<string, (a: Item, b: Item) => number> = {
  name: (a, b) => byText(a.name, b.name),
  kind: (a, b) => byText(kindOf(a), kindOf(b)),
  offset: (a, b) => (a.offset ?? -1) - (b.offset ?? -1),
  packed: (a, b) => (a.streamBytes ?? -1) - (b.streamBytes ?? -1),
  size: (a, b) => sizeOf(a) - sizeOf(b),
};

export class Assets {
  selected?: Item;
  /** Where the search found its needle in each payload, and the needle's length. */
  hits?: { at: Map<Item, number>; length: number };
  private game?: Game;
  private listed: Item[] = [];
  private order?: { key: string; direction: number };
  private isGallery = false;
  private searching?: AbortController;
  private readonly viewport = byId("assets");
  private readonly grid = new VirtualGrid(this.viewport);
  private readonly headings = [...byId("columns").querySelectorAll("button")];

  constructor(
    private readonly viewOf: (item: Item) => View,
    private readonly chosen: () => void,
  ) {
    switcher(byId("mode"), (mode) => {
      this.isGallery = mode === "gallery";
      byId("columns").classList.toggle("compact", this.isGallery);
      this.refresh();
      this.grid.reveal(Math.max(0, this.position));
    });
    for (const heading of this.headings) heading.onclick = () => this.sortBy(heading.value);
    input("filter").oninput = select("kind").onchange = () => this.refresh();
    byId("search").onsubmit = (event) => {
      event.preventDefault();
      this.search();
    };
    input("needle").oninput = () => input("needle").value || this.search();
    this.viewport.onkeydown = (event) => this.move(event);
  }

  open(game: Game): void {
    this.searching?.abort();
    this.game = game;
    this.selected = this.hits = this.order = undefined;
    input("filter").value = input("needle").value = select("kind").value = "";
    this.viewport.scrollTop = 0;
    this.reload();
  }

  /** Takes the game's new items, and keeps the selection. */
  reload(): void {
    const { game, selected } = this;
    const items = game?.items ?? [];
    const kinds = [...new Set(items.map(kindOf))].sort().map((kind): [string, string] => [kind, kind]);
    offer(select("kind"), [["", "All kinds"], ["edited", "edited"], ...kinds]);
    input("needle").disabled = !game?.isUnpacked;
    this.hits = undefined;
    this.refresh();
    const kept = items.find((item) => item.file === selected?.file && item.offset === selected.offset);
    this.choose(kept ?? this.listed[0], false);
  }

  refresh(): void {
    const [words, kind] = [input("filter").value.toLowerCase(), select("kind").value];
    const all = this.game?.items ?? [];
    this.listed = all.filter(
      (item) =>
        item.name.toLowerCase().includes(words) &&
        (!kind || (kind === "edited" ? isEdited(item) : kindOf(item) === kind)) &&
        (this.hits?.at.has(item) ?? true),
    );
    const { order } = this;
    if (order) this.listed.sort((a, b) => order.direction * ORDERS[order.key](a, b));
    for (const heading of this.headings) {
      heading.dataset.arrow = heading.value !== order?.key ? "" : order.direction > 0 ? "▲" : "▼";
    }
    const part = this.listed.length < all.length ? `${number(this.listed.length)} of ` : "";
    byId("listed").textContent = `${part}${count(all.length, "asset")}`;
    byId("nothing").hidden = this.listed.length > 0;
    const render = (index: number) => this.cell(index);
    this.grid.show({ count: this.listed.length, ...(this.isGallery ? CARD : ROW), render });
  }

  choose(item: Item | undefined, reveal = true): void {
    this.selected = item;
    const { position } = this;
    if (reveal && position >= 0) this.grid.reveal(position);
    for (const [index, cell] of this.grid.visible()) cell.ariaSelected = String(index === position);
    this.viewport.setAttribute("aria-activedescendant", position < 0 ? "" : `asset-${position}`);
    this.chosen();
  }

  private get position(): number {
    return this.selected ? this.listed.indexOf(this.selected) : -1;
  }

  private cell(index: number): HTMLElement {
    const item = this.listed[index];
    const name = el("span", "name", this.isGallery ? fileName(item) : item.name);
    const cell = this.isGallery
      ? el("div", "card", thumbnail(item, this.viewOf), name)
      : el(
          "div",
          "row",
          name,
          el("span", "kind", kindOf(item)),
          el("span", "figure", item.offset !== null && hex(item.offset)),
          el("span", "figure", item.streamBytes !== null && !item.failure && number(item.streamBytes)),
          el("span", "figure", !item.failure && number(sizeOf(item))),
        );
    cell.classList.toggle("edited", isEdited(item));
    cell.classList.toggle("damaged", item.failure !== null);
    return Object.assign(cell, {
      id: `asset-${index}`,
      role: "option",
      title: item.name,
      ariaSelected: String(item === this.selected),
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.listed.length),
      onclick: () => this.choose(item),
    });
  }

  private sortBy(key: string): void {
    this.order = { key, direction: this.order?.key === key ? -this.order.direction : 1 };
    this.refresh();
  }

  private move(event: KeyboardEvent): void {
    const { columns, page } = this.grid;
    const steps: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    if (!(event.key in steps) || this.listed.length === 0) return;
    event.preventDefault();
    this.choose(this.listed[Math.max(0, Math.min(this.listed.length - 1, this.position + steps[event.key]))]);
  }

  private async search(): Promise<void> {
    this.searching?.abort();
    this.searching = new AbortController();
    const [text, items] = [input("needle").value, this.game?.items ?? []];
    const read = select("needle-kind").value === "bytes" ? bytesNeedle : textNeedle;
    this.hits = !text
      ? undefined
      : await attempt(
          "Searching",
          async (watch) => ({ at: await search(items, read(text), watch), length: read(text).length }),
          this.searching,
        );
    this.refresh();
    this.choose(this.hits ? (this.listed[0] ?? this.selected) : this.selected);
  }
}
