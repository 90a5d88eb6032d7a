// The list and the gallery of a game's assets, with their filter, order and search.

import { byId, count, el, hex, input, number, offer, select, switcher } from "./dom";
import { ask } from "./engine";
import type { Game } from "./game";
import { fileName, type Item, isEdited } from "./items";
import { sizeOf } from "./meter";
import type { Hit } from "./protocol";
import { attempt, tell } from "./status";
import { thumbnail } from "./thumbnails";
import { VirtualGrid } from "./virtual";

const FOLDERS = /[^/]*(?<!\.streams|\.parts)\//g;
const ROW = { height: 30 };
const CARD = { width: 136, height: 132 };

const kindOf = (item: Item) => (item.failure ? "damaged" : (item.form.kind ?? "bytes"));
const lengthOf = (item: Item) => item.bytes?.length ?? item.payload_bytes ?? 0;
const byText = new Intl.Collator("en", { numeric: true }).compare;

const ORDERS: Record<string, (a: Item, b: Item) => number> = {
  name: (a, b) => byText(a.name, b.name),
  kind: (a, b) => byText(kindOf(a), kindOf(b)),
  offset: (a, b) => (a.offset ?? -1) - (b.offset ?? -1),
  packed: (a, b) => (a.stream_bytes ?? -1) - (b.stream_bytes ?? -1),
  size: (a, b) => lengthOf(a) - lengthOf(b),
};

export class Assets {
  selected?: Item;
  /** What the search found, by each asset's path. */
  hits?: Record<string, Hit[]>;
  /** How many searches the user has made. */
  searches = 0;
  private game?: Game;
  private listed: Item[] = [];
  private order?: { key: string; direction: number };
  private isGallery = true;
  private searching?: AbortController;
  private sought = "";
  private readonly viewport = byId("assets");
  private readonly grid = new VirtualGrid(this.viewport);
  private readonly headings = [...byId("columns").querySelectorAll("button")];

  constructor(private readonly chosen: () => void) {
    switcher(byId("mode"), (mode) => {
      this.isGallery = mode === "gallery";
      byId("columns").classList.toggle("compact", this.isGallery);
      this.rearrange();
    });
    for (const heading of this.headings) heading.onclick = () => this.sortBy(heading.value);
    input("filter").oninput = select("kind").onchange = () => this.rearrange();
    byId("search").onsubmit = (event) => {
      event.preventDefault();
      this.sought = input("needle").value;
      this.search();
    };
    input("needle").oninput = () => input("needle").value || byId<HTMLFormElement>("search").requestSubmit();
    addEventListener("keydown", (event) => this.move(event));
  }

  open(game: Game): void {
    this.searching?.abort();
    this.game = game;
    this.selected = this.hits = this.order = undefined;
    input("filter").value = input("needle").value = this.sought = select("kind").value = "";
    this.viewport.scrollTop = 0;
    this.reload();
  }

  /** Takes the game's new items, and keeps the selection. */
  reload(): void {
    const { game, selected } = this;
    const items = game?.items ?? [];
    this.refresh();
    const isInItsPlace = (item: Item) => item.file === selected?.file && item.offset === selected.offset;
    this.choose(items.find((item) => item === selected) ?? items.find(isInItsPlace) ?? this.listed[0], false);
    // A search that was made while the game was loading has more to look at now.
    if (this.sought) this.search(this.hits !== undefined);
  }

  /** Follows an edit, in the hits too. */
  update(): void {
    this.refresh();
    this.chosen();
    if (this.hits) this.search(true);
  }

  refresh(): void {
    const all = this.game?.items ?? [];
    const kinds = [...new Set(all.map(kindOf))].sort().map((kind): [string, string] => [kind, kind]);
    offer(select("kind"), [["", "All kinds"], ["edited", "edited"], ...kinds]);
    const words = input("filter").value.toLowerCase();
    const kind = select("kind").value;
    // A folder's name counts only for a filter that has a slash. That of the file around a stream always does.
    const nameOf = ({ name }: Item) => (words.includes("/") ? name : name.replace(FOLDERS, ""));
    this.listed = all.filter(
      (item) =>
        nameOf(item).toLowerCase().includes(words) &&
        (!kind || (kind === "edited" ? isEdited(item) : kindOf(item) === kind)) &&
        (!this.hits || item.path in this.hits),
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

  /** Goes to an asset, whatever the filters would hide. */
  reveal(item: Item | undefined): void {
    this.searching?.abort();
    input("filter").value = input("needle").value = this.sought = select("kind").value = "";
    this.hits = undefined;
    this.refresh();
    this.choose(item);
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
    const folder = !this.isGallery && el("span", "folder", item.name.slice(0, -fileName(item).length));
    const name = el("span", "name", folder, el("span", "", fileName(item)));
    const game = this.game as Game;
    const packed = isEdited(item) && item.stream_bytes ? sizeOf(game, item).bytes : item.stream_bytes;
    const cell = this.isGallery
      ? el("div", "card", thumbnail(game, item), name)
      : el(
          "div",
          "row",
          name,
          el("span", "kind", kindOf(item)),
          el("span", "figure", item.offset !== null && hex(item.offset)),
          el("span", "figure", typeof packed === "number" && !item.failure && number(packed)),
          el("span", "figure", !item.failure && number(lengthOf(item))),
        );
    cell.dataset.path = item.path;
    cell.classList.toggle("edited", isEdited(item));
    cell.classList.toggle("damaged", item.failure !== null);
    return Object.assign(cell, {
      id: `asset-${index}`,
      role: "option",
      title: item.name,
      ariaSelected: String(item === this.selected),
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.listed.length),
      // A click would be lost if an answer of the engine drew the list again while the button is down.
      onmousedown: () => this.choose(item, false),
      onclick: () => this.choose(item),
    });
  }

  private sortBy(key: string): void {
    this.order = { key, direction: this.order?.key === key ? -this.order.direction : 1 };
    this.rearrange();
  }

  private rearrange(): void {
    this.refresh();
    this.grid.reveal(Math.max(0, this.position));
  }

  private move(event: KeyboardEvent): void {
    const { columns, page } = this.grid;
    const target = event.target as HTMLElement;
    if (event.key === "ArrowDown" && target.matches("#filter, #needle")) {
      event.preventDefault();
      this.viewport.focus();
      this.choose(this.listed[Math.max(0, this.position)] ?? this.selected);
    }
    if (
      event.altKey ||
      target.closest("input, select, textarea, dialog, .well, #editor") ||
      !this.viewport.offsetParent
    )
      return;
    if (event.key === "Enter" && target === this.viewport)
      document.querySelector<HTMLElement>("#editor .half:last-child .play")?.click();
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
    // From an asset that the filter hides, any step but the one to the end leads to the first.
    const wanted = this.position < 0 && event.key !== "End" ? 0 : this.position + steps[event.key];
    this.choose(this.listed[Math.max(0, Math.min(this.listed.length - 1, wanted))]);
  }

  /** With `staysPut`, the selection does not move to the first hit. */
  private async search(staysPut = false): Promise<void> {
    this.searching?.abort();
    const searching = new AbortController();
    const text = this.sought;
    this.searching = searching;
    if (!this.game?.overview) return;
    const shelf = this.game.shelf();
    const { stores } = shelf;
    const args = { ...shelf.args, sought: text, is_hex: select("needle-kind").value === "bytes" };
    tell("");
    if (text && !staysPut) input("filter").value = select("kind").value = "";
    const found = text
      ? await attempt("Searching", (watch) => ask("search", args, stores, watch), searching)
      : undefined;
    if (searching.signal.aborted) return;
    this.hits = found?.value;
    if (!staysPut) this.searches++;
    this.refresh();
    this.choose(
      staysPut || this.position >= 0 ? this.selected : (this.listed[0] ?? this.selected),
      !staysPut,
    );
  }
}
