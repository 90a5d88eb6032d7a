// Levels and records, in the page and through files.

import { expect } from "@playwright/test";
import { type Bench, test } from "./bench";

const ISLAND = [40, 24];

async function cells(bench: Bench): Promise<number[][]> {
  const payload = await bench.download("Save payload", "island");
  return Array.from({ length: payload[1] }, (_, y) => [
    ...payload.subarray(2 + y * payload[0]).subarray(0, payload[0]),
  ]);
}

async function openIsland(bench: Bench): Promise<number[][]> {
  await bench.openSample();
  await bench.choose("ISLAND.MAP");
  await bench.says("of 40 × 24", "#editor");
  await expect(bench.field("Tiles")).toHaveValue(/ISLAND.BLK/);
  return cells(bench);
}

test("a level is stamped, picked from and filled, by mouse and by keyboard", async ({ bench, page }) => {
  const wanted = await openIsland(bench);
  const shipped = structuredClone(wanted);
  await bench.clickCell("#level-tiles", [2, 1], [16]);
  await bench.clickCell("#level-map", [3, 1], ISLAND);
  wanted[1][3] = 18;
  await bench.says("It fits", "#fit");
  await bench.says(/New\d+/, "#meter");
  expect(await cells(bench)).toEqual(wanted);

  // The block is that cell and the water to its right.
  await page.locator("#level-map").focus();
  await bench.clickCell("#level-map", [3, 1], ISLAND, "right");
  await page.mouse.move(0, 0);
  for (const key of ["Shift+ArrowRight", "p", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  wanted[2].splice(4, 2, 18, 0);
  await page.keyboard.press("+");
  await page.keyboard.press("Control+z");
  await expect(page.locator("#level-map")).toBeFocused();
  await page.keyboard.press("Control+y");
  expect(await cells(bench)).toEqual(wanted);

  await page.getByLabel("Whole window").check();
  await expect(page.locator("#assets")).toBeHidden();
  await bench.press("Fit");
  await page.locator("#level-tiles").press("ArrowRight");
  await bench.press("Fill");
  await bench.clickCell("#level-map", [39, 23], ISLAND);
  const filled = await cells(bench);
  expect([filled[0][0], filled[23][39], filled[12][20]]).toEqual([19, 19, shipped[12][20]]);
  await bench.press("Revert to shipped");
  expect(await cells(bench)).toEqual(shipped);
});

test("a level goes out for Tiled and for painting, and comes back", async ({ bench }) => {
  const wanted = await openIsland(bench);
  await bench.download("Save TMX and PNG", "island.zip");
  bench.run("unzip", "island.zip");
  bench.write("ISLAND.MAP.tmx", `${bench.read("ISLAND.MAP.tmx")}`.replace('"csv">\n1,', '"csv">\n6,'));
  await bench.take("ISLAND.MAP.tmx");
  wanted[0][0] = 5;
  expect(await cells(bench)).toEqual(wanted);

  bench.run("convert", "ISLAND.MAP.png ( +clone -crop 16x16+320+192 +repage ) -composite PNG24:painted.png");
  await bench.dropOn('[data-path="files/ISLAND.MAP"]', "painted.png");
  await bench.press("Take 1 edit");
  wanted[0][0] = wanted[12][20];
  expect(await cells(bench)).toEqual(wanted);
});

test("a level's width is corrected at once, and its tiles are chosen", async ({ bench }) => {
  await openIsland(bench);
  await bench.typeWidth(20);
  await bench.says("of 20 × 48", "#editor");
  await bench.typeWidth(40);
  await bench.field("Tiles").selectOption("Numbers");
  await bench.ready();
  await bench.press("Take the tiles of ISLAND.BLK");
  await bench.ready();
  await expect(bench.field("Tiles")).toHaveValue(/ISLAND.BLK/);
});

test("records are sorted and typed in, and a cell that does not fit is named", async ({ bench, page }) => {
  const names = "Sword Axe Lantern Bow Mace Rope Shield Key Torch Helmet Boots Map Flask Net".split(" ");
  const row = (name: string, nth: number) =>
    Object.assign(Buffer.from(name.padEnd(10, "\0")), { 9: 20 - nth });
  bench.pack("ITEMS.DAT", Buffer.concat(names.map(row)));
  await bench.open("ITEMS.DAT");
  await bench.field("Read as").selectOption("Records");
  await bench.press("text-0");
  await expect(page.locator("tbody input").first()).toHaveValue("Axe");
  const price = page.getByLabel("row 1, byte-9", { exact: true });
  await price.press("Home");
  await price.pressSequentially("99");
  await expect(price).toHaveAttribute("aria-invalid", "true");
  await bench.says(/Row 1, byte-9 has .* from 0 to 255/, "#problem");
  await expect(page.locator("#open-build")).toHaveText("Build (1 draft)");
  await price.fill("200");
  await expect(page.locator("#open-build")).toHaveText("Build (1 edit)");

  await bench.download("Save CSV", "saved.csv");
  bench.write("ITEMS.DAT.csv", `${bench.read("saved.csv")}`.replace("Sword", "Club").replaceAll(",", ";"));
  await bench.take("ITEMS.DAT.csv");
  const payload = await bench.download("Save payload", "new");
  expect([`${payload.subarray(0, 5)}`, payload[19]]).toEqual(["Club\0", 200]);
});
