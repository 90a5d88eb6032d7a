// A failure or a warning, with a control for each way out of it.

import { button, el, sentence } from "./dom";
import { now, withPlace } from "./engine";
import type { Game } from "./game";
import type { Cure, Question, Remark } from "./protocol";
import { openBuild, ownSize } from "./settings";

type Remedy = [string, (game: Game, remark: Remark) => void];

function twiceAsLarge(game: Game): number {
  return 2 ** Math.floor(Math.log2(game.decisions.expand ?? ownSize(game)) + 1);
}

/** The lines are for the user to finish, so they start as comments. */
function confirmation({ place }: Remark): string {
  const asset = JSON.stringify(place.slice(place.lastIndexOf("files/")));
  return `\n# [[confirm]]\n# asset = ${asset}\n# at = 0x400\n# holds = "address"\n# as = "u32be"\n`;
}

function addLines(game: Game, lines: string): void {
  game.decide(now("fromToml", { text: `${game.toml}\n${lines}` }).value);
}

const editSettings: Remedy = ["Edit rnc.toml…", () => openBuild("toml")];

const REMEDIES: Partial<Record<Cure, Remedy>> = {
  usePadding: ["Use the padding behind it", (game) => game.decide({ "use-padding": true })],
  relocate: ["Move streams to make room", (game) => game.decide({ relocate: true, "keep-length": false })],
  free: ["Name free space…", () => openBuild("free")],
  expand: ["Grow the ROM", (game) => game.decide({ relocate: true, expand: twiceAsLarge(game) })],
  unpacked: ["Write it unpacked", (game) => game.decide({ unpacked: true })],
  keepLength: ["Keep its length", (game) => game.decide({ "keep-length": true, relocate: false })],
  fixChecksum: ["Correct it", (game) => game.decide({ checksum: "auto" })],
  confirm: ["Say what points at it…", (_, remark) => openBuild("toml", confirmation(remark))],
  room: editSettings,
  moves: editSettings,
};

function asked(game: Game, question: Question): HTMLElement {
  const [before, digits, behind] = question.bytes;
  const reasons = (label: string, all: string[]) => all.length > 0 && el("p", "", el("strong", "", label), all.join(" "));
  const answer = (label: string, lines: string, risk: string) =>
    el("p", "", button(label, () => addLines(game, lines)), el("span", "faint", ` ${risk}`));
  const answers = [
    answer("Yes, keep it right", question.confirm, question.risks[0]),
    answer("No, it is chance", question.reject, question.risks[1]),
  ];
  return el(
    "div",
    "asked",
    el("p", "", `Is this ${question.text.replaceAll("files/", "")}?`),
    digits && el("code", "", `${before} `, el("mark", "", digits), ` ${behind}`),
    reasons("For: ", question.for_it),
    reasons("Against: ", question.against_it),
    ...(question.is_likely ? answers : answers.reverse()),
  );
}

/** With `isPlaced`, it names its asset. */
export function callout(game: Game, remark: Remark, tone: string, isPlaced = true): HTMLElement {
  const { tables, questions } = remark;
  if (questions) {
    const why = el("p", "", "Streams must move, and some numbers in the game may point at them.");
    return el("div", `callout ${tone}`, why, ...questions.map((it) => asked(game, it)));
  }
  const remedies = new Set(
    remark.cures.flatMap((cure) => (cure in REMEDIES ? [REMEDIES[cure] as Remedy] : [])),
  );
  if (tables) remedies.add(["See the lines for rnc.toml…", () => openBuild("toml", `\n${tables}`)]);
  const buttons = [...remedies].map(([label, apply]) => button(label, () => apply(game, remark)));
  const words = isPlaced ? withPlace(remark) : sentence(remark.text);
  return el("div", `callout ${tone}`, el("p", "", words), ...buttons);
}
