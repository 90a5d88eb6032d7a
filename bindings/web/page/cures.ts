// A failure or a warning, with a control for each way out of it.

import { button, el, sentence } from "./dom";
import { now, withPlace } from "./engine";
import type { Game } from "./game";
import type { Cure, Remark } from "./protocol";
import { openBuild } from "./settings";

type Remedy = [string, (game: Game, remark: Remark) => void];

function twiceAsLarge({ decisions, source }: Game): number {
  const size = decisions.expand ?? source.files.get(source.image ?? "")?.size ?? 1;
  return 2 ** Math.floor(Math.log2(size) + 1);
}

/** The lines are for the user to finish, so they start as comments. */
function confirmation({ place }: Remark): string {
  const asset = JSON.stringify(place.slice(place.lastIndexOf("files/")));
  return `\n# [[confirm]]\n# asset = ${asset}\n# at = 0x400\n# holds = "address"\n# as = "u32be"\n`;
}

const REMEDIES: Partial<Record<Cure, Remedy>> = {
  usePadding: ["Use the padding behind it", (game) => game.decide({ "use-padding": true })],
  relocate: ["Move streams to make room", (game) => game.decide({ relocate: true, "keep-length": false })],
  free: ["Name free space…", () => openBuild("free")],
  expand: ["Grow the ROM", (game) => game.decide({ relocate: true, expand: twiceAsLarge(game) })],
  unpacked: ["Write it unpacked", (game) => game.decide({ unpacked: true })],
  keepLength: ["Keep its length", (game) => game.decide({ "keep-length": true, relocate: false })],
  fixChecksum: ["Correct it", (game) => game.decide({ checksum: "auto" })],
  confirm: ["Say what points at it…", (game, remark) => openBuild("toml", game.toml + confirmation(remark))],
};

/** With `isPlaced`, it names its asset. */
export function callout(game: Game, remark: Remark, tone: string, isPlaced = true): HTMLElement {
  const remedies = remark.cures.map((cure) => REMEDIES[cure]).filter((it) => it !== undefined);
  const { tables } = remark;
  if (tables) {
    remedies.push([
      "They are chance",
      () => game.decide(now("fromToml", { text: `${game.toml}\n${tables}` }).value),
    ]);
  }
  if (tables || remark.text.includes("rnc.toml") || remark.text.includes("window")) {
    remedies.push(["Edit rnc.toml…", () => openBuild("toml", `${game.toml}\n${tables ?? ""}`)]);
  }
  const buttons = remedies.map(([label, apply]) => button(label, () => apply(game, remark)));
  return el(
    "div",
    `callout ${tone}`,
    el("p", "", isPlaced ? withPlace(remark) : sentence(remark.text)),
    ...buttons,
  );
}
