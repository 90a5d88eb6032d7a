// Random work of every kind, beside a plain model of its history.

import { expect } from "@playwright/test";
import { type Bench, test } from "./bench";

const TEXTS = ["A.TXT", "B.TXT"];
const SIZE = [12, 9];
const ROWS = 6;

const RULES = `version = 1
[[asset]]
path = "LEVEL"
kind = "map"
width = ${SIZE[0]}
tiles = []
[[asset]]
path = "PRICES"
kind = "records"
row-bytes = 2
fields = [{ name = "price", at = 1, as = "u8" }]
`;

/** The payloads, and the draft that each text has. */
interface State {
  payloads: Record<string, Buffer>;
  drafts: Record<string, string | undefined>;
}

const shipped: State = {
  payloads: {
    ...Object.fromEntries(
      TEXTS.map((name) => [name, Buffer.from(`These are the words of ${name}.\n`.repeat(9))]),
    ),
    LEVEL: Buffer.alloc(SIZE[0] * SIZE[1], 1),
    PRICES: Buffer.alloc(2 * ROWS + 40, 7),
  },
  drafts: {},
};

async function open(bench: Bench): Promise<void> {
  for (const [name, payload] of Object.entries(shipped.payloads)) bench.pack(`game/${name}`, payload);
  bench.run("zip", "-r game.zip game");
  await bench.open("game.zip");
  await bench.useRules(RULES);
  await bench.choose("LEVEL");
  await expect(bench.page.locator("#level-map")).toBeVisible();
  await bench.ready();
}

async function inOtherTab(bench: Bench): Promise<Bench> {
  await bench.ready();
  const other = await bench.inAnotherTab();
  await other.drop("game.zip");
  await other.press("Take it over");
  await other.press("Go on");
  await other.ready();
  await bench.page.bringToFront();
  await bench.press("Leave it there");
  await other.page.bringToFront();
  return other;
}

const MOVES = ["type", "draft", "draw", "price", "revert", "undo", "undo", "redo", "reload", "tab"];

for (const seed of [1, 2]) {
  test(`the page, its build and its mod agree after random steps, with seed ${seed}`, async ({
    bench: first,
  }) => {
    test.slow();
    let random = seed;
    const below = (bound: number) => {
      random = (random * 48_271) % 2_147_483_647;
      return random % bound;
    };
    let bench = first;
    await open(bench);
    let steps = [shipped];
    let at = 0;
    const become = (name: string, payload: Buffer, draft?: string) => {
      const { payloads, drafts } = steps[at];
      steps = [
        ...steps.slice(0, ++at),
        { payloads: { ...payloads, [name]: payload }, drafts: { ...drafts, [name]: draft } },
      ];
    };
    const withByte = (name: string, place: number, value: number) =>
      become(name, Object.assign(Buffer.from(steps[at].payloads[name]), { [place]: value }));

    // Every move comes once, and then they come by chance.
    for (let turn = 0; turn < 30; turn++) {
      const move = MOVES[turn] ?? MOVES[below(MOVES.length)];
      const name = TEXTS[below(TEXTS.length)];
      const { page } = bench;
      const text = page.getByLabel("Your text");
      await bench.choose(name);
      await expect(text).toHaveValue(steps[at].drafts[name] ?? `${steps[at].payloads[name]}`);
      if (move === "type") {
        become(name, Buffer.from(`These are the words of turn ${turn}.\n`.repeat(9)));
        await text.fill(`${steps[at].payloads[name]}`);
      } else if (move === "draft") {
        become(name, steps[at].payloads[name], `${turn} €`);
        await text.fill(`${turn} €`);
      } else if (move === "draw") {
        const cell = SIZE.map(below);
        withByte("LEVEL", cell[1] * SIZE[0] + cell[0], 2 + turn);
        await bench.choose("LEVEL");
        await bench.clickCell("#level-tiles", [(2 + turn) % 16, (2 + turn) >> 4], [16]);
        await bench.clickCell("#level-map", cell, SIZE);
      } else if (move === "price") {
        const row = below(ROWS);
        withByte("PRICES", 2 * row + 1, 100 + turn);
        await bench.choose("PRICES");
        await page.getByLabel(`row ${row}, price`).fill(`${100 + turn}`);
      } else if (move === "revert" && (await bench.button("Revert to shipped").isEnabled())) {
        become(name, shipped.payloads[name]);
        await bench.press("Revert to shipped");
      } else if ((move === "undo" && at > 0) || move === "redo") {
        at = move === "undo" ? at - 1 : Math.min(steps.length - 1, at + 1);
        await page.keyboard.press(move === "undo" ? "Control+z" : "Control+y");
      } else if (move === "reload") {
        await bench.reopen("game.zip");
      } else if (move === "tab") {
        bench = await inOtherTab(bench);
      }
    }
    await bench.choose("A.TXT");
    become("A.TXT", Buffer.from("The last words.\n".repeat(9)));
    await bench.page.getByLabel("Your text").fill(`${steps[at].payloads["A.TXT"]}`);
    await bench.build({ "Download the game": "page.zip", Mod: "mod.zip" });
    bench.rnc("apply mod.zip game.zip -o applied.zip");
    bench.expectSame("page.zip", "applied.zip");
    bench.run("unzip", "page.zip -d page");
    for (const [name, payload] of Object.entries(steps[at].payloads)) {
      expect(bench.rnc(`unpack page/game/${name} -o -`), name).toEqual(payload);
    }
  });
}
