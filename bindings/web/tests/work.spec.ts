// Work that the browser keeps, and mods that others play.

import { expect } from "@playwright/test";
import { type Bench, test } from "./bench";

/** Makes a mod of the ROM's first or last text with the command. */
function makeMod(bench: Bench, name: string, text: string, isLast = false): void {
  bench.write(`${name}/rnc.toml`, "version = 1\n[[asset]]\npath = '00000400.bin'\nname = 'intro'\n");
  bench.rnc(`extract game.md -o ${name}`);
  const last = `${bench.run("ls", `${name}/files`)}`.split("\n")[2];
  bench.write(`${name}/files/${isLast ? last : "intro"}`, text);
  bench.rnc(`build ${name} --mod ${name}.zip`);
}

test("edits and settings are offered back, and can be cleared", async ({ bench, page }) => {
  bench.makeRom();
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("My own words.");
  await page.locator("#open-build").click();
  await page.getByLabel("Title").fill("Words");
  await bench.says("It builds", "#outcome");
  await bench.build({ "Download the game": "before.md" });

  await page.reload();
  bench.write("renamed.bin", bench.read("game.md"));
  await bench.drop("renamed.bin");
  await bench.says("1 edit", ".question");
  await bench.press("Go on");
  await expect(page.getByLabel("Your text")).toHaveValue("My own words.");
  await expect(page.getByLabel("Title")).toHaveValue("Words");
  await bench.build({ "Download the game": "after.md" });
  bench.expectSame("after.md", "before.md");

  await bench.press("rnc workbench");
  await bench.drop("game.md");
  await bench.press("Clear it, and start again");
  await bench.press("rnc workbench");
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("Other words.");
  await expect(page.locator(".question")).toBeHidden();
});

test("work is found by its assets, in a zip, beside a stray file and under a new name", async ({
  bench,
  page,
}) => {
  for (const name of ["A.TXT", "B.TXT"])
    bench.pack(`game/${name}`, `These are the words of ${name}.\n`.repeat(9));
  await bench.open("game/A.TXT", "game/B.TXT");
  await bench.choose("B.TXT");
  await page.getByLabel("Your text").fill("My words.\n".repeat(9));
  await bench.says("It fits", "#fit");
  bench.write("game/SAVED.GAM", "level 3");
  bench.run("zip", "-r game.zip game");
  bench.write("new name", bench.read("game/B.TXT"));
  for (const [name, asset] of [
    ["game.zip", "B.TXT"],
    ["new name", ""],
    ["game.zip", "B.TXT"],
  ]) {
    await bench.reopen(name);
    await bench.choose(asset);
    await expect(page.getByLabel("Your text")).toHaveValue("My words.\n".repeat(9));
    await bench.press("Undo");
    await expect(page.locator("#open-build")).toHaveText("Build");
    await bench.press("Redo");
    await bench.says("It fits", "#fit");
  }
  await bench.build({ "Download the game": "page.zip" });
});

test("a browser that keeps nothing is told of, and leaving is asked about", async ({ bench, page }) => {
  await page.evaluate(() => {
    IDBDatabase.prototype.transaction = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await bench.openSample();
  await expect(page.locator("#unkept")).toBeVisible();
  await bench.choose("STORY");
  await page.getByLabel("Your text").fill("Words.");
  await bench.press("rnc workbench");
  await bench.press("Keep editing");
  await bench.says("1 edit", "#open-build");
});

test("a mod that renames assets joins the edits that are there", async ({ bench, page }) => {
  bench.makeRom();
  makeMod(bench, "theirs", "Their words.", true);
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("My words.");
  await bench.drop("theirs.zip");
  await bench.says("2 edits", "#open-build");
  await bench.says("intro", "#assets");
  await bench.build({ Mod: "both.zip" });
  bench.rnc("apply both.zip game.md -o both.md");
  expect(`${bench.rnc("grep words. both.md")}`).toMatch(/My words[\s\S]*Their words/);

  await page.reload();
  await bench.drop("game.md");
  await bench.press("Go on");
  await bench.says("2 edits", "#open-build");
});

test("a zip of an extract folder opens as edits", async ({ bench }) => {
  bench.makeRom();
  bench.write("work/files/00000400.bin", "Old words.");
  bench.run("zip", "old.zip work/rnc-manifest.json work/files/00000400.bin");
  await bench.open("game.md");
  await bench.drop("old.zip");
  await expect(bench.page.getByLabel("Your text")).toHaveValue("Old words.");
});

test("a player drops a game with its mods, and gets it under its own name", async ({ bench }) => {
  bench.makeRom();
  makeMod(bench, "one", "One.");
  makeMod(bench, "two", "Two.", true);
  makeMod(bench, "rival", "Rival.");
  bench.write("Mine.gen", bench.read("game.md"));
  await bench.drop("one.zip", "Mine.gen", "two.zip", "rival.zip");
  await bench.says("both change it", ".question");
  await bench.press("Let rival.zip win");
  await bench.download("Download the game", "page.md");
  expect(bench.savedAs).toBe("Mine.gen");
  bench.rnc("apply one.zip two.zip rival.zip game.md --prefer rival.zip -o cli.md");
  bench.expectSame("page.md", "cli.md");

  await bench.drop("one.zip", "page.md");
  await bench.says("another release", ".question");
});
