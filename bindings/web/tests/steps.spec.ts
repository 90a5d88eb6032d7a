// Undo, redo, drafts and questions: no work is lost.

import { expect } from "@playwright/test";
import { type Bench, TEXT, test } from "./bench";

async function reopen(bench: Bench, name: string): Promise<void> {
  await bench.ready();
  await bench.page.reload();
  await bench.drop(name);
  await bench.press("Go on");
  await bench.ready();
}

for (const seed of [1, 2]) {
  test(`the page, its build and its mod agree after random steps, with seed ${seed}`, async ({
    bench,
    page,
  }) => {
    test.slow();
    let state = seed;
    const below = (bound: number) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % bound;
    };
    const names = ["A.TXT", "B.TXT", "C.TXT"];
    const shipped = names.map((name) => `These are the words of ${name}, as it was shipped.\n`.repeat(9));
    for (const [nth, name] of names.entries()) bench.pack(`game/${name}`, shipped[nth]);
    bench.run("zip", "-r game.zip game");
    await bench.open("game.zip");

    let steps = [shipped];
    let at = 0;
    for (let turn = 0; turn < 24; turn++) {
      const nth = below(names.length);
      const move =
        turn === 0 ? "type" : ["type", "type", "revert", "undo", "undo", "redo", "reload"][below(7)];
      await bench.choose(names[nth]);
      await expect(page.getByLabel("Your text")).toHaveValue(steps[at][nth]);
      const become = (text: string) => {
        steps = [...steps.slice(0, at + 1), steps[at].with(nth, text)];
        at++;
      };
      if (move === "type") {
        become(`These are the words of turn ${turn}.\n`.repeat(9));
        await page.getByLabel("Your text").fill(steps[at][nth]);
      } else if (move === "revert" && steps[at][nth] !== shipped[nth]) {
        become(shipped[nth]);
        await bench.press("Revert to shipped");
      } else if (move === "undo" || move === "redo") {
        at = move === "undo" ? Math.max(0, at - 1) : Math.min(steps.length - 1, at + 1);
        await page.keyboard.press(move === "undo" ? "Control+z" : "Control+y");
      } else if (move === "reload") {
        steps = [steps[at]];
        at = 0;
        await reopen(bench, "game.zip");
      }
    }
    await bench.choose("A.TXT");
    steps[at] = steps[at].with(0, "The last words.\n".repeat(9));
    await page.getByLabel("Your text").fill(steps[at][0]);
    await bench.build({ "Download the game": "page.zip", Mod: "mod.zip" });
    bench.rnc("apply mod.zip game.zip -o applied.zip");
    bench.expectSame("page.zip", "applied.zip");
    bench.run("unzip", "page.zip -d page");
    expect(names.map((name) => `${bench.rnc(`unpack page/game/${name} -o -`)}`)).toEqual(steps[at]);
  });
}

test("typing that cannot be taken is a draft, until its code page is chosen", async ({ bench, page }) => {
  bench.pack("BRIEF.DAT", "THE CAMP IS IN THE NORTH.\n".repeat(9));
  await bench.open("BRIEF.DAT");
  await bench.field("Code page").selectOption("cp437");
  await page.getByLabel("Your text").fill("ENLÈVEMENT");
  await bench.says("1 draft", "#open-build");
  await bench.says("draft", "#fit");
  await reopen(bench, "BRIEF.DAT");
  await expect(page.getByLabel("Your text")).toHaveValue("ENLÈVEMENT");
  await bench.field("Code page").selectOption("cp850");
  await expect(page.locator("#open-build")).toHaveText("Build (1 edit)");
  expect((await bench.download("Save payload", "new")).toString("latin1")).toBe("ENL\xD4VEMENT");
});

test("a mod asks before it replaces an edit", async ({ bench, page }) => {
  bench.makeRom();
  bench.write("work/files/00000400.bin", "Their words.");
  bench.rnc("build work --mod theirs.zip");
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("My words.");
  await bench.drop("theirs.zip");
  await bench.press("Take the mod's");
  await expect(page.getByLabel("Your text")).toHaveValue("Their words.");
  await bench.press("Undo");
  await expect(page.getByLabel("Your text")).toHaveValue("My words.");
});

test("two tabs lose nothing", async ({ bench, page }) => {
  bench.makeRom();
  await bench.open("game.md");
  const other = await bench.inAnotherTab();
  await other.open("game.md");
  await page.getByLabel("Your text").fill("The first tab's.");
  await bench.says("It fits", "#fit");
  await other.page.getByLabel("Your text").fill("The second tab's.");
  await other.press("Keep this tab's");
  await expect(other.page.locator("#undo")).toBeEnabled();
  await other.ready();
  await other.press("Undo");
  await expect(other.page.getByLabel("Your text")).toHaveValue("The first tab's.");
});

test("work that the first version of the store holds opens whole", async ({ bench, page }) => {
  bench.makeRom();
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("Any words.");
  await bench.says("It fits", "#fit");
  await page.evaluate(async () => {
    const done = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const store = (await done(indexedDB.open("rnc-workbench", 1)))
      .transaction("work", "readwrite")
      .objectStore("work");
    const [[hash]] = (await done(store.getAllKeys())) as string[][];
    store.clear();
    store.put('version = 1\n[mod]\ntitle = "Old"\n[[asset]]\npath = "00000400.bin"\nkind = "text"\n', [
      hash,
      "rnc.toml",
    ]);
    store.put("max", [hash, "level"]);
    await done(store.put(new TextEncoder().encode("Old words."), [hash, "files/00000400.bin"]));
  });
  await reopen(bench, "game.md");
  await expect(page.getByLabel("Your text")).toHaveValue("Old words.");
  await expect(page.getByLabel("Title")).toHaveValue("Old");
  await expect(page.locator("#level")).toHaveValue("max");
});

test("strings are translated in a table", async ({ bench, page }) => {
  const words = `${TEXT}`.match(/[A-Za-z]+ [a-z]+ [a-z]+/g)?.slice(0, 30) ?? [];
  bench.pack("LANG.DAT", `${words.join("\0")}\0`);
  await bench.open("LANG.DAT");
  const row = page.locator(".string").first();
  await row.getByRole("textbox").fill("x".repeat(99));
  await bench.says("1 draft", "#open-build");
  await row.getByRole("textbox").fill("Oui");
  await expect(row).toContainText(`${words[0].length - 3} bytes left`);
  expect(`${await bench.download("Save payload", "new")}`).toMatch(/^Oui *\0/);
});

test("a sprite is clicked, saved and replaced", async ({ bench, page }) => {
  await bench.openSample();
  await bench.choose("KEEPER.DAT");
  await page.locator("#picture").click();
  await bench.download("Save sprite", "sprite.png");
  expect(bench.savedAs).toMatch(/^\d{4}\.png$/);
  bench.run("convert", "-size 5x3 xc:#ebebff mine.png");
  await bench.take("mine.png");
  await bench.says("5 × 3", "#editor");
  await bench.says("2 edits", "#open-build");
  await bench.press("Undo");
  await expect(page.locator("#open-build")).toHaveText("Build");
});

test("a grey picture takes an offered palette, or a screenshot's colours", async ({ bench }) => {
  const pixels = Buffer.from(
    Array.from({ length: 64_000 }, (_, at) => {
      const distance = Math.hypot((at % 320) - 140, Math.floor(at / 320) - 90);
      return Math.floor(distance / 9 + 3 * Math.sin((at % 320) / 17)) & 31;
    }),
  );
  const ramp = (shift: number) =>
    Buffer.from(Array.from({ length: 768 }, (_, at) => (at % 3 === shift ? 9 : ((at / 3) * 2) & 63)));
  bench.pack("game/TITLE.RAW", pixels);
  for (const shift of [0, 1, 2]) bench.write(`game/other/${shift}.PAL`, ramp(shift));
  bench.run("zip", "-r game.zip game");
  await bench.open("game.zip");
  await bench.choose("TITLE");
  const grey = await bench.pixel(9, 9);
  await bench.press("Take palette 1");
  await expect.poll(() => bench.pixel(9, 9)).not.toEqual(grey);
  const coloured = await bench.pixel(9, 9);

  await bench.download("Save PNG", "title.png");
  bench.run("convert", "title.png -sample 200% -bordercolor black -border 20 PNG24:shot.png");
  await bench.press("Undo");
  await expect.poll(() => bench.pixel(9, 9)).toEqual(grey);
  await bench.choose("0.PAL");
  await bench.dropOn("#assets", "shot.png");
  await bench.says("TITLE.RAW", "#asset-name");
  await expect.poll(() => bench.pixel(9, 9)).toEqual(coloured);
});
