// From opening a game to its downloads, which must be the command line's bytes.

import { expect } from "@playwright/test";
import { type Bench, noise, sample, test } from "./bench";

const TEXT = sample("plain/text.txt");

/** Selects the first chapter of the sample, and returns its name and its text. */
async function chapter(bench: Bench): Promise<[string, Buffer]> {
  await bench.page.getByLabel("Kind").selectOption("text");
  await bench.choose("");
  return [await bench.page.locator("#asset-name").innerText(), await bench.download("Save payload", "saved")];
}

test("the sample is edited, built, patched, and opened again as a mod", async ({ bench, page }) => {
  await bench.openSample();
  const [name, text] = await chapter(bench);
  bench.expectSame("saved", `work/files/${name}`);
  bench.write(`work/files/${name}`, text.subarray(20));
  await bench.drop(`work/files/${name}`);
  await bench.says("It fits", "#fit");

  await page.locator("#open-build").click();
  await page.locator("#target").selectOption("megadrive");
  await bench.says("checksum was right", "#findings");
  await bench.button("Correct it").click();
  await bench.says("0 warnings", "#outcome");
  await bench.build({
    "Download the game": "page.md",
    "BPS patch": "page.bps",
    "IPS patch": "page.ips",
    Mod: "mod.zip",
  });
  bench.rnc("build work --fix-checksum auto -o cli.md --patch cli.bps");
  bench.rnc("build mod.zip --source sample.md --fix-checksum auto -o zip.md --patch cli.ips");
  for (const extension of ["md", "bps", "ips"]) bench.expectSame(`page.${extension}`, `cli.${extension}`);
  bench.expectSame("zip.md", "cli.md");

  await page.reload();
  await bench.drop("mod.zip");
  await bench.says("open its game first");
  await bench.drop("cli.md");
  await bench.ready();
  await bench.drop("mod.zip");
  await bench.says("another release");
  await page.reload();
  await bench.pick("Choose a file", "sample.md");
  await bench.ready();
  await bench.pick("Open mod", "mod.zip");
  await bench.says("1 edit", "#open-build");
  expect((await chapter(bench))[1]).toEqual(text.subarray(20));
});

test("an edit that does not fit is given room, and can be undone", async ({ bench, page }) => {
  await bench.openSample();
  const [name, text] = await chapter(bench);
  bench.write(`work/files/${name}`, Buffer.concat([text, noise(200)]));
  await bench.pick("Replace…", `work/files/${name}`);
  await bench.says("does not fit, by", "#fit");
  await bench.says(/Old[\d,]+New[\d,]+Room[\d,]+/, "#meter");
  await bench.button("Move streams to make room").click();
  await bench.says("It fits", "#fit");
  await bench.build({ "Download the game": "page.md" });
  bench.rnc("build work --relocate -o cli.md");
  bench.expectSame("page.md", "cli.md");

  bench.write(`work/files/${name}`, noise(9000));
  await bench.drop(`work/files/${name}`, "#inspector");
  await bench.button("Grant free space…").click();
  await expect(bench.button("Download the game")).toBeDisabled();
  await page.getByLabel("Grow the ROM to").selectOption("256 KiB");
  await page.getByLabel("Favor load time").last().check();
  await bench.build({ "Download the game": "page.md" });
  bench.rnc("build work --relocate --expand 256K --favor-speed -f -o cli.md");
  bench.expectSame("page.md", "cli.md");

  await bench.button("rnc workbench").click();
  await bench.button("Try a sample").click();
  await bench.ready();
  await chapter(bench);
  await bench.drop(`work/files/${name}`, "#inspector");
  await bench.says("1 edit", "#open-build");
  await bench.drop("cli.md");
  await bench.button("Keep editing").click();
  await bench.button("Undo edit").click();
  await bench.build({ "Download the game": "page.md" });
  bench.expectSame("page.md", "sample.md");
});

test("an Amiga disk has its files by name, and they may grow", async ({ bench, page }) => {
  bench.write("story", sample("packed/text.txt.propack1.rnc"));
  bench.write("map", sample("packed/map.bin.propack2.rnc"));
  bench.write("readme", "plain");
  bench.run(
    "xdftool",
    "game.adf format GAME ofs + write story + makedir data + write map data + write readme",
  );
  await bench.drop("game.adf");
  await bench.ready();
  await bench.says("OFS", "#game-about");
  await expect(page.locator("#assets .name")).toHaveText(["story", "data/map", "readme"]);

  bench.rnc("extract game.adf --by-name -o work");
  bench.write("work/files/story", Buffer.concat([TEXT, noise(4000)]));
  await bench.drop("work/files/story");
  await bench.says("It fits", "#fit");
  await bench.build({ "Download the game": "page.adf" });
  bench.rnc("build work -o cli.adf");
  bench.expectSame("page.adf", "cli.adf");
  bench.run("xdftool", "page.adf read story back");
  expect(bench.rnc("unpack back -o -")).toEqual(bench.read("work/files/story"));
});

for (const way of ["dropped", "picked"]) {
  test(`a ${way} folder gives a zip of the game and one of patches`, async ({ bench, page }) => {
    // Chromium leaves a name that Windows would refuse out of a dropped folder.
    const markup = way === "picked" ? "<img src=x onerror=alert(1)>.txt" : "&lt;img src=x&gt;.txt";
    bench.write("game/DATA/STORY.DAT", sample("packed/text.txt.propack1.rnc"));
    bench.write("game/DATA/CUT.DAT", sample("packed/map.bin.propack1.rnc").subarray(0, 500));
    bench.write(`game/${markup}`, `<script>throw new Error("markup ran")</script> ${TEXT}`);
    await (way === "dropped" ? bench.drop("game") : bench.pick("Choose a folder", "game"));
    await bench.ready();
    await bench.says("3 files · 1 stream · 1 damaged", "#game-about");
    await bench.choose("img src");
    await bench.button("Facts").click();
    await bench.says(markup, "#facts");
    await bench.button("Text").click();
    await bench.says("<script>", "#text");
    await page.getByLabel("Kind").selectOption("damaged");
    await bench.choose("");
    await bench.says("cut short", "#asset-note");

    bench.rnc("extract game -o work");
    bench.write("work/files/DATA/STORY.DAT", TEXT.subarray(99));
    await bench.drop("work/files/DATA/STORY.DAT");
    await bench.says("It fits", "#fit");
    await bench.build({ "Download the game": "page.zip", "Zip of patches": "patches.zip", Mod: "mod.zip" });
    bench.rnc("build work -o cli --patch cli.zip");
    bench.rnc("build mod.zip --source game -o modded");
    bench.run("unzip", "page.zip -d page");
    for (const folder of ["page", "modded"]) bench.run("diff", `-r ${folder} cli`);
    bench.expectSame("patches.zip", "cli.zip");
  });
}
