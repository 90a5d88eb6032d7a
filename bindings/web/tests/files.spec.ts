// Single files, good and bad, and finding one's way around.

import { truncateSync } from "node:fs";
import { expect } from "@playwright/test";
import { noise, sample, test } from "./bench";

test("a plain file is packed, and a lone stream shows its facts", async ({ bench, page }) => {
  bench.write("map", sample("plain/map.bin"));
  await bench.drop("map");
  await page.locator("#pack-method").selectOption("2");
  await page.locator("#pack-level").selectOption("fast");
  await page.locator("#pack-target").selectOption("PlayStation or N64");
  await bench.press("Pack");
  await bench.says("cannot load it");
  await page.locator("#pack-target").selectOption("SNES, HiROM");
  await bench.press("Pack");
  expect(await bench.download("Download the stream", "map.rnc")).toEqual(
    bench.rnc("pack map -m 2 -l fast -o -"),
  );

  await bench.open("map.rnc");
  await bench.press("Facts");
  await bench.says(/35,840 bytes.*Method 2.*7 MHz/, "#facts");
  await expect(page.locator("#facts")).not.toContainText("Will not load");
  expect(await bench.download("Save payload", "back")).toEqual(bench.read("map"));
  expect(bench.savedAs).toBe("map");
});

test("bad files get a message that names the cause, and the page goes on", async ({ bench }) => {
  bench.write("cut", sample("packed/map.bin.normal.rnc").subarray(0, 99));
  bench.write("archive", Buffer.concat([Buffer.from("DMS!"), noise(99)]));
  bench.write("game.cue", 'FILE "game.bin" BINARY\n  TRACK 01 MODE1/2352\n    INDEX 01 00:00:00\n');
  bench.write("patch", "PATCHEOF");
  bench.write("huge", "");
  truncateSync(bench.path("huge"), 2 ** 30 + 1);
  const causes = {
    cut: "cut short",
    archive: "xdms",
    "game.cue": "names game.bin",
    patch: "needs its game",
    huge: "too large",
  };
  for (const [name, words] of Object.entries(causes)) {
    await bench.pick(name);
    await bench.says(words);
  }
  const header = Buffer.alloc(22);
  header.writeUInt16LE(0x80);
  header.writeUInt16LE(22 + sample("plain/map.bin").length, 12);
  const entry = [header, sample("packed/map.bin.normal.rnc")];
  bench.write("sky.dsk", Buffer.concat([...entry, ...entry]));
  await bench.open("sky.dsk");
  await bench.says("open the folder that has both", "#first-warning");
  await expect(bench.page.locator("#message")).toBeHidden();
});

test("packing can be cancelled, and ends when a setting changes", async ({ bench, page }) => {
  bench.write(
    "slow",
    noise(4_000_000).map((byte) => byte & 3),
  );
  await bench.pick("slow");
  await page.locator("#pack-level").selectOption("max");
  await bench.press("Pack");
  await bench.press("Cancel");
  await bench.says("Cancelled");
  await bench.press("Pack");
  await page.locator("#pack-method").selectOption("2");
  await expect(page.locator("#busy")).toBeHidden();
  await expect(page.locator("#pack-result")).toBeEmpty();
});

test("assets are filtered, sorted, searched and looked at as hex", async ({ bench, page }) => {
  await bench.openSample();
  await page.getByLabel("Kind").selectOption("text");
  await bench.says("3 of 11", "#listed");
  await page.getByLabel("Kind").selectOption("");
  await bench.press("List");
  await bench.press(/^Size/);
  await expect(page.locator("#assets .row").first()).toContainText("KEEPER.TAB");
  await page.keyboard.press("Home");
  await bench.says("KEEPER.TAB", "#asset-name");

  await page.getByLabel("Search inside").fill("AT DAWN. the keeper");
  await page.keyboard.press("Enter");
  await bench.says("1 of 11", "#listed");
  await page.getByLabel("Search inside").fill("light");
  await page.keyboard.press("Enter");
  await expect(page.locator("#hits mark")).toHaveCount(3);
  await page.getByLabel("Your text").fill("A light.");
  await expect(page.locator("#hits mark")).toHaveCount(1);
  await bench.press("Hex");
  await expect(page.locator("#hex mark")).toHaveCount(5);

  await page.getByLabel("Search inside").fill("");
  await bench.choose("CAVE");
  await page.getByLabel("Go to offset").fill("0x8001");
  await bench.says("008000", "#hex");
});

test("the keyboard alone goes from the start to a built game", async ({ bench, page }) => {
  const tabTo = async (selector: string) => {
    for (
      let stop = 0;
      !(await page.evaluate((it) => document.activeElement?.matches(it), selector));
      stop++
    ) {
      expect(stop).toBeLessThan(40);
      const isBehind = await page.evaluate(
        (it) =>
          (document.activeElement?.compareDocumentPosition(document.querySelector(it) as Node) ?? 0) & 2,
        selector,
      );
      await page.keyboard.press(isBehind ? "Shift+Tab" : "Tab");
    }
  };
  await tabTo("#sample");
  await page.keyboard.press("Enter");
  await bench.ready();
  await page.keyboard.press("End");
  await tabTo("#editor textarea");
  await page.keyboard.type("Go");
  await tabTo("#open-build");
  await page.keyboard.press("Enter");
  await bench.says("1 edit", "#outcome");
  await page.getByRole("button", { name: "Mod", exact: true }).press("Enter");
  await expect.poll(() => page.evaluate(() => saved.length)).toBe(1);
});

test("nothing runs off the side of a narrow screen", async ({ bench, page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const expectInside = async () => {
    const outside = await page.evaluate(() => {
      const controls = [...document.querySelectorAll("button, select, input, textarea, .panel, dialog")];
      return controls
        .filter((it) => it.getBoundingClientRect().right > innerWidth)
        .map((it) => it.outerHTML.slice(0, 60));
    });
    expect(outside).toEqual([]);
  };
  await expectInside();
  await bench.openSample();
  for (const name of ["ATTRACT", "BELL", "PAL", "ISLAND.MAP", "KEEPER.DAT", "STORY"]) {
    await bench.choose(name);
    await expectInside();
  }
  await page.locator("#open-build").click();
  await expectInside();
});

test("an empty file, a photo and a disk that is cut anywhere are told what to do", async ({ bench }) => {
  bench.write("empty.adf", "");
  await bench.drop("empty.adf");
  await bench.says("empty.adf is empty. Get a whole copy");
  bench.run("convert", "-size 9x9 xc:red photo.jpg");
  await bench.drop("photo.jpg");
  await bench.says("open the game first", "#pack-result");

  bench.pack(
    "big",
    noise(300_000).map((byte) => byte & 63),
  );
  bench.run("xdftool", "game.adf format GAME ofs + write big");
  for (const length of [2000, 100_000, 200_000, 500_000, 900_000]) {
    await bench.page.reload();
    bench.write("cut.adf", bench.read("game.adf").subarray(0, length));
    await bench.drop("cut.adf");
    await bench.says(/cut short.*Get a whole copy/, "#message:visible, #first-warning:visible");
  }
});

test("a stream with no signature opens", async ({ bench }) => {
  bench.write("story", sample("plain/text.txt"));
  bench.rnc("pack story -m 2 --format no-signature -o story.bin");
  await bench.open("story.bin");
  expect(await bench.download("Save payload", "back")).toEqual(bench.read("story"));
});

test("a folder opens in every browser", async ({ bench, page }) => {
  // Firefox's driver cannot hand a page a folder, so these files get the paths that a chosen folder gives.
  const stream = [...sample("packed/text.txt.propack1.rnc")];
  await page.locator("#pick-folder").evaluate((picker: HTMLInputElement, bytes) => {
    const files = ["A.DAT", "DATA/B.DAT"].map((path) =>
      Object.defineProperty(new File([new Uint8Array(bytes)], path), "webkitRelativePath", {
        value: `game/${path}`,
      }),
    );
    Object.defineProperty(picker, "files", { value: files });
    picker.dispatchEvent(new Event("change"));
  }, stream);
  await bench.ready();
  await bench.says("2 files · 2 streams", "#game-about");
});
