// Single files, good and bad, and finding one's way around.

import { truncateSync } from "node:fs";
import { expect } from "@playwright/test";
import { noise, sample, test } from "./bench";

test("a plain file is packed, and a lone stream shows its facts", async ({ bench, page }) => {
  bench.write("map", sample("plain/map.bin"));
  await bench.drop("map");
  await page.locator("#pack-method").selectOption("2");
  await page.locator("#pack-level").selectOption("fast");
  await page.locator("#pack-target").selectOption("mips");
  await bench.button("Pack").click();
  await bench.says("mips cannot load it");
  await page.locator("#pack-target").selectOption("snes");
  await bench.button("Pack").click();
  expect(await bench.download("Download the stream", "map.rnc")).toEqual(
    bench.rnc("pack map -m 2 -l fast -o -"),
  );

  await bench.drop("map.rnc");
  await bench.says(/35,840 bytes.*Method 2.*7 MHz/, "#facts");
  expect(await bench.download("Save payload", "back")).toEqual(bench.read("map"));
});

test("bad files get a message, long work can be cancelled, and the page goes on", async ({ bench }) => {
  bench.write("cut", sample("packed/map.bin.normal.rnc").subarray(0, 99));
  bench.write("archive", Buffer.concat([Buffer.from("7z\xbc\xaf\x27\x1c", "latin1"), noise(99)]));
  bench.write("huge", "");
  truncateSync(bench.path("huge"), 2 ** 30 + 1);
  for (const [name, words] of Object.entries({ cut: "cut short", archive: "7z", huge: "too large" })) {
    await bench.drop(name);
    await bench.says(words);
  }
  bench.write(
    "slow",
    noise(4_000_000).map((byte) => byte & 3),
  );
  await bench.drop("slow");
  await bench.page.locator("#pack-level").selectOption("max");
  await bench.button("Pack").click();
  await bench.button("Cancel").click();
  await bench.says("Cancelled");
  await bench.button("rnc workbench").click();
  await bench.openSample();
});

test("assets are sorted, searched and browsed, with the keyboard too", async ({ bench, page }) => {
  await bench.openSample();
  const names = page.locator("#assets .name");
  const all = await names.allInnerTexts();
  await page.locator("#assets").press("End");
  await bench.says(all[all.length - 1], "#asset-name");
  await page.locator("#map").click({ position: { x: 1, y: 5 } });
  await bench.says(all[0], "#asset-name");
  await bench.button(/^Size/).click();
  await expect(page.locator("#assets .row").first()).toContainText("32");

  const words = sample("plain/text.txt").subarray(5000, 5040);
  for (const [kind, needle] of [
    ["text", `${words}`.split("\n")[0].toUpperCase()],
    ["bytes", words.toString("hex")],
  ]) {
    await page.getByLabel("Search for").selectOption(kind);
    await page.getByLabel("Search inside").fill(needle);
    await page.keyboard.press("Enter");
    await expect(page.locator("#text mark")).toBeVisible();
  }
  await bench.says(`1 of ${all.length}`, "#listed");
  await bench.button("Hex").click();
  await expect(page.locator("#hex mark")).toHaveCount(words.length);
  await page.getByLabel("Search inside").fill("");
  await bench.button("Gallery").click();
  await expect(page.locator("#assets canvas").first()).not.toHaveJSProperty("width", 1);
});
