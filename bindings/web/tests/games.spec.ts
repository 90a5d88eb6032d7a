// From opening a game to its downloads, which must be the command line's bytes.

import { expect } from "@playwright/test";
import { noise, sample, TEXT, test } from "./bench";

const FIRST = "work/files/00000400.bin";

test("a ROM is edited, built and patched as the command would", async ({ bench, page }) => {
  bench.makeRom();
  await bench.open("game.md");
  bench.write(FIRST, TEXT.subarray(20, 1500));
  await bench.take(FIRST);
  await bench.says("It fits", "#fit");

  await page.locator("#open-build").click();
  await expect(page.locator("#target")).toHaveValue("megadrive");
  await bench.says("0 warnings", "#outcome");
  await bench.build({
    "BPS patch": "page.bps",
    "IPS patch": "page.ips",
    Mod: "page.zip",
    "Download the game": "page.md",
  });
  expect(bench.savedAs).toBe("game.md");
  bench.rnc("build work -o cli.md --patch cli.bps --mod cli.zip");
  bench.rnc("build work --patch cli.ips");
  for (const extension of ["md", "bps", "ips", "zip"])
    bench.expectSame(`page.${extension}`, `cli.${extension}`);

  await bench.drop("page.bps");
  await bench.says("ready to play", ".question");
  await bench.press("Close");
  await bench.says("1 edit", "#open-build");
});

test("an edit that does not fit is offered what works, and its mod has those settings", async ({
  bench,
  page,
}) => {
  bench.makeRom();
  await bench.open("game.md");
  bench.write(FIRST, noise(1500).toString("hex"));
  await bench.take(FIRST);
  await bench.says("does not fit, by", "#fit");
  await bench.says(/Old[\d,]+New[\d,]+Room[\d,]+/, "#meter");
  await bench.press("Make it fit");
  await bench.says("It fits", "#fit");

  bench.write(FIRST, noise(9000).toString("hex"));
  await bench.take(FIRST);
  await bench.press("Name free space…");
  await expect(bench.button("Download the game")).toBeDisabled();
  await page.getByLabel("Free space").fill("0x1F00-0x2000");
  await bench.says("cannot be built", "#outcome");
  await page.getByLabel("Correct the ROM's checksum").click();
  await page.getByLabel("Grow the ROM to").selectOption("32 KiB");
  await bench.build({ "Download the game": "page.md", Mod: "mod.zip" });
  bench.rnc(
    "build work --relocate --use-padding --free 0x1F00-0x2000 --expand 32K --fix-checksum auto -o cli.md",
  );
  bench.rnc("apply mod.zip game.md -o applied.md");
  for (const name of ["page.md", "applied.md"]) bench.expectSame(name, "cli.md");
});

test("a floppy tells when it is full, and has no checksum to correct", async ({ bench, page }) => {
  bench.write("story", sample("packed/text.txt.propack1.rnc"));
  bench.write("filler", noise(800_000));
  bench.run("xdftool", "game.adf format GAME ofs + write story + write filler");
  await bench.open("game.adf");
  await bench.says("OFS", "#game-about");
  await bench.choose("story");
  await bench.says("free space", "#meter");
  bench.rnc("extract game.adf --by-name -o work");
  for (const [more, words] of [
    [90_000, "does not fit, by"],
    [4000, "It fits"],
  ] as const) {
    bench.write("work/files/story", Buffer.concat([TEXT, noise(more)]));
    await bench.take("work/files/story");
    await bench.says(words, "#fit");
  }
  await page.locator("#open-build").click();
  await expect(page.locator("#target")).toHaveValue("68000");
  await expect(page.getByLabel("Correct the ROM's checksum")).toBeHidden();
  await bench.build({ "Download the game": "page.adf" });
  bench.run("xdftool", "page.adf read story back");
  expect(bench.rnc("unpack back -o -")).toEqual(bench.read("work/files/story"));

  bench.write("cut.adf", bench.read("game.adf").subarray(0, -512));
  await bench.drop("cut.adf");
  await bench.says("cut short", "#first-warning");
});

test("a CD comes back with its cue sheet", async ({ bench }) => {
  bench.pack("cd/STORY.DAT", TEXT);
  bench.run("genisoimage", "-o game.iso cd");
  bench.write("game.cue", 'FILE "game.iso" BINARY\n  TRACK 01 MODE1/2048\n    INDEX 01 00:00:00\n');
  await bench.open("game.cue", "game.iso");
  await bench.build({ "Download the game": "page.zip" });
  bench.run("unzip", "page.zip -d page");
  for (const name of ["game.cue", "game.iso"]) bench.expectSame(`page/${name}`, name);
});

for (const way of ["dropped", "picked"]) {
  test(`a ${way} folder gives a zip of the game and one of patches`, async ({ bench, page, browserName }) => {
    test.skip(browserName !== "chromium", "only Chromium's driver can hand a page a folder");
    // Chromium leaves a name that Windows would refuse out of a dropped folder.
    const markup = way === "picked" ? "<img src=x onerror=alert(1)>.txt" : "&lt;img src=x&gt;.txt";
    bench.write("game/DATA/STORY.DAT", sample("packed/text.txt.propack1.rnc"));
    bench.write("game/DATA/CUT.DAT", sample("packed/map.bin.propack1.rnc").subarray(0, 500));
    bench.write(`game/${markup}`, `<script>throw new Error("markup ran")</script> ${TEXT}`);
    if (way === "picked") await page.locator("#pick-folder").setInputFiles(bench.path("game"));
    const browser = await page.context().newCDPSession(page);
    for (const type of way === "dropped" ? (["dragEnter", "dragOver", "drop"] as const) : []) {
      await browser.send("Input.dispatchDragEvent", {
        type,
        x: 20,
        y: 20,
        data: { items: [], files: [bench.path("game")], dragOperationsMask: 1 },
      });
    }
    await bench.ready();
    await bench.says("3 files · 1 stream · 1 damaged", "#game-about");
    await bench.choose("img src");
    await bench.says("<script>", "#editor pre");
    await bench.press("Facts");
    await bench.says(markup, "#facts");
    await page.getByLabel("Kind").selectOption("damaged");
    await bench.choose("");
    await bench.says("cut short", "#asset-note");

    bench.rnc("extract game -o work");
    bench.write("work/files/DATA/STORY.DAT", TEXT.subarray(99));
    await bench.take("work/files/DATA/STORY.DAT");
    await bench.build({ "Download the game": "page.zip", "Zip of patches": "patches.zip" });
    bench.rnc("build work -o cli --patch cli.zip");
    bench.run("unzip", "page.zip -d page");
    bench.run("diff", "-r page cli");
    bench.expectSame("patches.zip", "cli.zip");
  });
}
