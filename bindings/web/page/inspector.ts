// The selected asset: looking at it, and saving it.

import { button, byId, count, el, fill, hex, save, select, sentence, switcher } from "./dom";
import { isInUse } from "./drafts";
import { showEditor } from "./editors";
import { ask } from "./engine";
import { showFacts } from "./facts";
import type { Game } from "./game";
import { KINDS } from "./generated";
import { showHex } from "./hex";
import { current, fileName, type Item, isEdited, isPicture } from "./items";
import { showMeter } from "./meter";
import type { Bytes, Hit } from "./protocol";
import { showReading } from "./reading";
import { attempt } from "./status";
import { revealText } from "./typing";

const TABS = ["edit", "hex", "facts"];
const MOST_HITS = 100;

/** Downloads assets as files that editors open. */
export function saveAssets(game: Game, items: Item[]): Promise<void> {
  const { args, stores } = game.shelf(items);
  const paths = items.filter((item) => !item.failure).map((item) => item.path);
  return attempt("Converting", async (watch) => {
    const { value, download } = await ask("export", { ...args, paths }, stores, watch);
    save(value, download);
  });
}

export class Inspector {
  readonly showTab: (tab: string) => void;
  private game?: Game;
  private item?: Item;
  private hits: Hit[] = [];
  private search = 0;
  private tab = "edit";

  constructor() {
    this.showTab = switcher(byId("tabs"), (tab) => {
      this.tab = tab;
      this.render();
    });
    const action = (id: string, act: (game: Game, item: Item) => void) => {
      byId(id).onclick = () => this.game && this.item && act(this.game, this.item);
    };
    action("save-payload", (_, item) => save(fileName(item).replace(/\.rnc$/i, ""), current(item)));
    action("save-asset", (game, item) => saveAssets(game, [item]));
    action("revert", (game, item) => game.revert(item));
    select("zoom").onchange = () => this.render();
  }

  /** Each search of the user has another number. */
  show(game: Game, item: Item | undefined, hits: Hit[], search: number): void {
    const isNew = item !== this.item;
    const isNewSearch = hits.length > 0 && (isNew || search !== this.search);
    this.search = search;
    this.game = game;
    this.item = item;
    this.hits = hits;
    this.render(isNew);
    if (isNewSearch && item && !isInUse(game, item)) revealText(hits[0]);
  }

  renderMeter(): void {
    if (!this.game || !this.item?.bytes) return;
    showMeter(this.game, this.item);
    if (this.tab === "facts") showFacts(this.game, this.item);
  }

  private render(isNew = false): void {
    const { game, item, hits, tab } = this;
    const isReady = Boolean(item?.bytes);
    byId("asset-name").textContent = item?.name ?? "";
    byId("asset-body").hidden = !isReady;
    byId("asset-note").hidden = !item || isReady;
    byId("asset-note").textContent = item?.failure
      ? `This stream cannot be unpacked, and a build leaves it as it is. ${sentence(item.failure)}`
      : "The payloads are being unpacked.";
    byId("edited").hidden = !item || !isEdited(item);
    if (!game || !item || !isReady) return;

    for (const name of TABS) byId(`${name}-tab`).hidden = name !== tab;
    const file = KINDS[item.form.kind ?? "bytes"].suffix.slice(1).toUpperCase();
    Object.assign(byId("save-asset"), {
      hidden: !file,
      textContent: `Save ${file}${item.form.kind === "map" ? " and PNG" : ""}`,
    });
    byId("zooming").hidden = tab !== "edit" || !isPicture(item) || item.form.kind === "map";
    byId<HTMLButtonElement>("revert").disabled = !isEdited(item) && game.draftsOf(item).length === 0;
    const withLetters = (): [Bytes, string[]] => [current(item), game.forEditor("letters", item).value];
    const line = (hit: Hit) => {
      const {
        start,
        text: [before, found, behind],
      } = hit;
      const go = button("", () => {
        if (tab === "edit" && revealText(hit)) return;
        this.showTab("hex");
        showHex(withLetters(), hits, start);
      });
      fill(go, el("span", "faint", `${hex(start, 6)} `), before, el("mark", "", found), behind);
      return go;
    };
    fill(
      byId("hits"),
      ...hits.slice(0, MOST_HITS).map(line),
      hits.length > MOST_HITS && `and ${count(hits.length - MOST_HITS, "other")}`,
    );
    if (tab === "hex") showHex(withLetters(), hits);
    if (tab === "edit" && (isNew || !isInUse(game, item))) {
      showReading(game, item, isNew);
      showEditor(game, item, isNew);
    }
    this.renderMeter();
  }
}
