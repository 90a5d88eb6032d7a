// A failure or a warning, with a control for each way out of it.

import { button, el, sentence } from "./dom";
import { now, withPlace } from "./engine";
import type { Game } from "./game";
import type { Cure, Decisions, Question, Remark } from "./protocol";
import { openBuild, ownSize } from "./settings";
import { attempt, tell } from "./status";

type Remedy = [string, (game: Game, remark: Remark) => void];

const twice = (size: number) => 2 ** Math.floor(Math.log2(size) + 1);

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
  free: [
    "Name free space…",
    (game) => {
      if (!game.decisions.relocate) game.decide({ relocate: true, "keep-length": false });
      openBuild("free");
    },
  ],
  unpacked: ["Write it unpacked", (game) => game.decide({ unpacked: true })],
  keepLength: ["Keep its length", (game) => game.decide({ "keep-length": true, relocate: false })],
  fixChecksum: ["Correct it", (game) => game.decide({ checksum: "auto" })],
  confirm: ["Say what points at it…", (_, remark) => openBuild("toml", confirmation(remark))],
  room: editSettings,
  moves: editSettings,
};

/** The ways to make room that need nothing from the user, the safest first, and what each lets happen. */
const WAYS: [Cure, string, (game: Game, soFar: Decisions) => Decisions][] = [
  ["relocate", "streams may move", () => ({ relocate: true, "keep-length": false })],
  ["usePadding", "the padding behind a stream is used", () => ({ "use-padding": true })],
  [
    "expand",
    "the ROM grows",
    (game, { expand }) => ({ relocate: true, expand: twice(expand ?? ownSize(game)) }),
  ],
];

/** Enough for both switches, and for a ROM that grows eight times. */
const MOST_TRIES = 5;

/** Takes one way after another that a trial build offers, until one works. */
async function makeRoom(game: Game): Promise<void> {
  let { decisions, verdict } = game;
  const taken = new Set<string>();
  for (let tries = 0; verdict && tries < MOST_TRIES; tries++) {
    const cures = verdict.failures.flatMap((failure) => failure.cures);
    const way = WAYS.find(([cure]) => cures.includes(cure));
    if (!way) break;
    taken.add(way[1]);
    const tried = { ...decisions, ...way[2](game, decisions) };
    decisions = tried;
    verdict = await attempt("Making room", (watch) => game.tryBuild(watch, tried));
  }
  if (!verdict) return;
  game.decide(decisions);
  const outcome = verdict.failures.length === 0 ? "It fits." : "That is not enough yet.";
  tell(`Now ${[...taken].join(", and ")}. ${outcome} Build has these settings.`);
}

function asked(game: Game, question: Question): HTMLElement {
  const [before, digits, behind] = question.bytes;
  const reasons = (label: string, all: string[]) =>
    all.length > 0 && el("p", "", el("strong", "", label), all.join(" "));
  const answer = (label: string, lines: string, risk: string) =>
    el(
      "p",
      "",
      button(label, () => addLines(game, lines)),
      el("span", "faint", ` ${risk}`),
    );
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
  const hasWay = WAYS.some(([cure]) => remark.cures.includes(cure));
  const fit = hasWay && button("Make it fit", () => makeRoom(game), "primary");
  const text = remark.problems?.length
    ? `the game cannot load it: ${remark.problems.join(", and ")}. Make your edit smaller or simpler, or undo it`
    : remark.text;
  const words = isPlaced ? withPlace({ ...remark, text }) : sentence(text);
  return el("div", `callout ${tone}`, el("p", "", words), fit, ...buttons);
}
