// The selected asset: looking at it, saving it, and replacing it.

import { byId, same, save, sentence, switcher } from "./dom";
import { showFacts } from "./facts";
import { fileName, type Game, type Item, isEdited } from "./game";
import { showMeter } from "./meter";
import type { PictureControls } from "./picture/controls";
import { fromPng, isPng, toPng } from "./picture/png";
import { tell } from "./status";
import { type Hit, showHex, showText } from "./viewers";

/** The engine's limit on one payload. */
const LARGEST_PAYLOAD = 256 << 20;

const TABS = ["picture", "text", "hex", "facts"];

export const pngName = (item: Item) => `${fileName(item)}.png`;

export class Inspector {
  readonly showTab: (tab: string) => void;
  private game?: Game;
  private item?: Item;
  private hit?: Hit;
  private tab = "picture";

  constructor(private readonly pictures: PictureControls) {
    this.showTab = switcher(byId("tabs"), (tab) => {
      this.tab = tab;
      this.render();
    });
    const action = (id: string, act: (item: Item, payload: Uint8Array<ArrayBuffer>) => void) => {
      byId(id).onclick = () => this.item && act(this.item, this.item.versions[this.item.versions.length - 1]);
    };
    action("save-payload", (item, payload) => save(fileName(item), payload));
    action("save-png", (item, payload) => {
      item.savedView = pictures.viewOf(item);
      save(pngName(item), toPng(payload, item.savedView));
    });
    action("undo", (item) => this.game?.edit(item));
    action("as-palette", (item) => {
      pictures.takePalette(item);
      tell(`Pictures now take their colours from ${item.name}.`);
    });
  }

  show(game: Game, item?: Item, hit?: Hit): void {
    const isNew = item !== this.item;
    [this.game, this.item, this.hit] = [game, item, hit];
    const suited = item?.kind === "text" ? "text" : hit ? "hex" : "picture";
    // Hex and facts suit every asset, so a user who chose them keeps them.
    this.showTab(isNew && (hit || ["picture", "text"].includes(this.tab)) ? suited : this.tab);
  }

  /** Takes a payload, or a PNG of the picture. */
  async replace(item: Item, file: File): Promise<void> {
    const old = item.versions.at(-1);
    if (!old) throw new Error(`${item.name} is not unpacked, so it cannot be replaced.`);
    if (file.size > LARGEST_PAYLOAD)
      throw new Error(`${file.name} is too large: a payload has at most 256 MiB.`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const views = [item.savedView ?? [], this.pictures.viewOf(item)].flat();
    const payload = isPng(bytes) && !isPng(old) ? fromPng(bytes, old, views) : bytes;
    const isSame = same(payload, old);
    tell(isSame ? `${file.name} changes no byte of ${item.name}.` : "");
    if (!isSame) this.game?.edit(item, payload);
  }

  renderMeter(): void {
    if (this.game && this.item?.versions.length) showMeter(this.game, this.item);
  }

  render(): void {
    const { game, item, hit, tab } = this;
    const payload = item?.versions.at(-1);
    byId("asset-name").textContent = item?.name ?? "";
    byId("asset-body").hidden = !payload;
    byId("asset-note").hidden = !item || payload !== undefined;
    byId("asset-note").textContent = item?.failure
      ? `This stream cannot be unpacked, and a build leaves it as it is. ${sentence(item.failure)}`
      : "The payloads are being unpacked.";
    byId("edited").hidden = !item || !isEdited(item);
    this.pictures.show(undefined);
    if (!game || !item || !payload) return;

    for (const name of TABS) byId(`${name}-tab`).hidden = name !== tab;
    byId("partial").textContent = "";
    byId("save-png").hidden = tab !== "picture";
    byId<HTMLButtonElement>("undo").disabled = item.versions.length < 2;
    if (tab === "picture") this.pictures.show(item);
    else if (tab === "text") showText(payload, hit);
    else if (tab === "hex") showHex(payload, hit);
    else showFacts(game, item);
    this.renderMeter();
  }
}
