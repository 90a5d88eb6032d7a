// Each layout, against bytes worked out by hand, and PNGs as editors save them.

import { expect } from "@playwright/test";
import { decode, encode } from "fast-png";
import { type Bench, noise, test } from "./bench";

async function open(bench: Bench, payload: Buffer): Promise<void> {
  bench.write("payload", payload);
  bench.rnc("pack payload -o picture");
  await bench.drop("picture");
  await bench.ready();
  await bench.button("Picture").click();
}

/** Saves the PNG, and drops it back as RGB with the pixel at 17, 1 in `colour`, or in the palette's colour 3. */
async function paint(bench: Bench, colour?: number[]): Promise<void> {
  const { width, height, data, palette = [] } = decode(await bench.download("Save PNG", "saved.png"));
  const pixels = Array.from(data, (index) => palette[index]);
  pixels[width + 17] = colour ?? palette[3];
  bench.write("painted.png", encode({ width, height, channels: 3, data: Uint8Array.from(pixels.flat()) }));
  await bench.drop("painted.png");
}

/** The bytes that colour 3 at 17, 1 sets in 1,024 bytes that are 32 pixels wide. */
const PAINTED = {
  rows: { 49: 3 },
  amiga: { 6: 0x40, 262: 0x40 },
  interleaved: { 18: 0x40, 22: 0x40 },
  atari: { 24: 0x40, 26: 0x40 },
  megadrive: { 68: 0x03 },
  snes: { 66: 0x40, 67: 0x40 },
  gameboy: { 34: 0x40, 35: 0x40 },
};

test("a painted pixel lands where each machine has it", async ({ bench, page }) => {
  await open(bench, Buffer.alloc(1024));
  for (const [layout, bytes] of Object.entries(PAINTED)) {
    await page.getByLabel("Layout").selectOption(layout);
    await page.getByLabel("Width").fill("32");
    await paint(bench);
    await expect(page.locator("#edited")).toBeVisible();
    expect(await bench.download("Save payload", "edited"), layout).toEqual(
      Object.assign(Buffer.alloc(1024), bytes),
    );
    await bench.button("Undo edit").click();
  }
});

test("an unedited PNG changes no byte, and a strange colour is named", async ({ bench, page }) => {
  await open(bench, noise(3001));
  for (const layout of Object.keys(PAINTED)) {
    await page.getByLabel("Layout").selectOption(layout);
    await page.getByLabel("Skip bytes").fill("3");
    await bench.download("Save PNG", `${layout}.png`);
    await bench.drop(`${layout}.png`);
    await bench.says(`${layout}.png changes no byte`);
  }
  await paint(bench, [255, 0, 128]);
  await bench.says("#ff0080 at 17, 1");
  await bench.drop("rows.png");
  await bench.says("and the picture is");
});

test("the width is guessed, and another asset gives the colours", async ({ bench, page }) => {
  const row = noise(100).map((byte) => byte % 3);
  bench.write("game/picture", Buffer.concat(Array(37).fill(row)));
  // Colours 1 and 2 are the same, which must not mix them up.
  bench.write("game/colours", Buffer.from([0, 0, 0, 63, 0, 0, 63, 0, 0, 0, 0, 63, ...Array(756).fill(0)]));
  bench.rnc("pack -r game --in-place");
  await bench.drop("game");
  await bench.ready();
  await bench.choose("picture");
  await bench.says("100 × 37", "#dimensions");
  await page.locator("#palette").selectOption("colours");
  await paint(bench, [0, 0, 255]);
  await expect(page.locator("#edited")).toBeVisible();
  const expected = Object.assign(Buffer.concat(Array(37).fill(row)), { 117: 3 });
  expect(await bench.download("Save payload", "edited")).toEqual(expected);
});

test("an IFF picture brings its own shape and colours", async ({ bench }) => {
  const iff = (body: string) => {
    const header = `424d4844 00000014 0020 0002 00000000 02 00 01 00 0000 0101 0020 0002`;
    const colours = "434d4150 0000000c 000000 ff0000 00ff00 0000ff";
    const size = (hex: string) => (hex.replaceAll(" ", "").length / 2).toString(16).padStart(8, "0");
    const form = `494c424d ${header} ${colours} 424f4459 ${size(body)} ${body}`;
    return Buffer.from(`464f524d ${size(form)} ${form}`.replaceAll(" ", ""), "hex");
  };
  await open(bench, iff("fdff fd00 fd00 fd00"));
  await bench.says("32 × 2", "#dimensions");
  await paint(bench, [0, 0, 255]);
  await expect(bench.page.locator("#edited")).toBeVisible();
  expect(await bench.download("Save payload", "edited")).toEqual(iff("fdff fd00 0300004000 0300004000"));
});
