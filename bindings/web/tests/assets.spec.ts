// Seeing assets, and changing them in the page and with an editor.

import { expect } from "@playwright/test";
import { type Bench, noise, test } from "./bench";

const paint = (bench: Bench, name: string, colour: string) =>
  bench.run("convert", `${name} -fill ${colour} -region 10x10+0+0 -colorize 100 +region PNG8:${name}`);

test("the gallery shows every kind with no setting", async ({ bench, page }) => {
  await bench.openSample();
  for (const [kind, cards] of Object.entries({ picture: 3, map: 1, sprites: 1, palette: 1, sound: 1 })) {
    await expect(page.locator(`#assets .thumb.${kind} canvas`)).toHaveCount(cards);
  }
  await bench.says("THE LAST LIGHT", "#assets");
  await bench.says("320 × 200", "#editor");
  expect(await bench.pixel(0, 0)).toEqual([12, 12, 57, 255]);
  await page.evaluate(() => {
    HTMLMediaElement.prototype.play = async function () {
      this.onloadedmetadata = () => (document.title = `${this.duration} s`);
    };
  });
  await bench.press("Play");
  await expect(page).toHaveTitle("1 s");
});

test("a painted PNG is shown before it is taken, and changes only its pixels", async ({ bench, page }) => {
  await bench.openSample();
  const old = await bench.download("Save payload", "old");
  await bench.download("Save PNG", "ATTRACT.RAW (1).png");
  await bench.drop("ATTRACT.RAW (1).png");
  await bench.says("1 asset would not change", ".question");
  await bench.press("Cancel");

  bench.write("ATTRACT.RAW.png", bench.read("ATTRACT.RAW (1).png"));
  paint(bench, "ATTRACT.RAW.png", "#fefefe");
  await bench.choose("CAVE");
  await bench.drop("ATTRACT.RAW.png");
  await bench.says("#fefefe at 0, 0", ".question");
  await bench.press("Use the nearest colours");
  await bench.says(/ATTRACT.RAW from.*changes 100 pixels/, ".question");
  await bench.press("Take 1 edit");
  await bench.says("ATTRACT.RAW", "#asset-name");
  const edited = await bench.download("Save payload", "new");
  expect(edited.filter((byte, at) => byte !== old[at]).length).toBe(100);
  expect(await bench.pixel(0, 0)).toEqual([235, 235, 255, 255]);
  await bench.press("Show the original");
  expect(await bench.pixel(0, 0)).toEqual([12, 12, 57, 255]);
  await bench.press("Undo");
  await expect(page.locator("#edited")).toBeHidden();
});

test("no other file becomes a payload unasked, and a packed one is not packed twice", async ({
  bench,
  page,
}) => {
  await bench.openSample();
  bench.run("convert", "-size 320x200 xc:red BMP3:picture.bmp");
  bench.run("convert", "-size 320x200 xc:red ATTRACT.RAW.gif");
  bench.write("empty", "");
  bench.write("colours.gpl", "GIMP Palette\n");
  bench.write("other.md", noise(999));
  const causes = {
    "picture.bmp": "a .bmp file",
    "ATTRACT.RAW.gif": "takes a PNG",
    empty: "is empty",
    "colours.gpl": "takes a PNG",
    "other.md": "No asset has its name",
  };
  for (const [name, words] of Object.entries(causes)) {
    await bench.drop(name);
    await bench.says(words, ".question");
    await page.keyboard.press("Enter");
    await expect(page.locator(".question")).toBeHidden();
    await expect(page.locator("#edited")).toBeHidden();
  }
  bench.pack("CAVE (2).RAW", Buffer.alloc(64_000, 3));
  await bench.take("CAVE (2).RAW");
  expect(await bench.download("Save payload", "new")).toEqual(Buffer.alloc(64_000, 3));
});

test("a photo on a thumbnail is fitted to that picture, and a FLAC file is no sound", async ({
  bench,
  page,
}) => {
  await bench.openSample();
  bench.run("convert", "-size 90x70 xc:white photo.jpg");
  await bench.dropOn('[data-path="files/CAVE.RAW"]', "photo.jpg");
  await bench.press("Fit it to the picture");
  await bench.press("Use the nearest colours");
  await bench.press("Take 1 edit");
  await bench.says("CAVE.RAW", "#asset-name");
  expect(await bench.pixel(300, 190)).toEqual([235, 235, 255, 255]);

  bench.write("bell.flac", Buffer.concat([Buffer.from("fLaC"), noise(999)]));
  bench.write("bell", bench.read("bell.flac"));
  for (const name of ["bell.flac", "bell"]) {
    await bench.dropOn('[data-path="files/BELL.IFF"]', name);
    await bench.says("this asset takes a WAV", ".question");
    await bench.press("Cancel");
  }
  await expect(page.locator("#open-build")).toHaveText("Build (1 edit)");
});

test("a palette's pictures follow its colours", async ({ bench, page }) => {
  await bench.openSample();
  await bench.choose("GAME.PAL");
  await page.getByLabel("Colour 0", { exact: true }).fill("#ff0000");
  await bench.choose("ATTRACT");
  expect(await bench.pixel(0, 0)).toEqual([255, 0, 0, 255]);
  await bench.says("1 edit", "#open-build");
});

test("text is typed in its code page, with the meter following", async ({ bench, page }) => {
  bench.pack("BRIEF.DAT", Buffer.from(`${"DAS S\x99LDNERCAMP im Norden.\r\n".repeat(9)}Ende\r\0`, "latin1"));
  await bench.open("BRIEF.DAT");
  await bench.says("code page is not known", "#problem");
  await bench.field("Code page").selectOption("cp437");
  await bench.says("SÖLDNERCAMP", "#editor pre");
  await page.getByLabel("Search inside").fill("söldner");
  await page.keyboard.press("Enter");
  await expect(page.locator("#hits mark")).toHaveCount(9);
  const field = page.getByLabel("Your text");
  await field.fill("Süd\n€");
  await bench.says("Line 2 has '€'", "#problem");
  await field.fill("Süd\nEnde␍");
  await bench.says("It fits", "#fit");
  await bench.says(/New\d+/, "#meter");
  expect((await bench.download("Save payload", "new")).toString("latin1")).toBe("S\x81d\r\nEnde\r\0");
  await bench.press("Hex");
  await bench.says("Süd··Ende", "#hex");
  await bench.press("Facts");
  await bench.says("11 bytes, and was", "#facts");
});

test("all assets go out as one zip, and come back by their names", async ({ bench }) => {
  await bench.openSample();
  await bench.download("Save all assets", "all.zip");
  await bench.drop("all.zip");
  await bench.says("11 assets would not change", ".question");
  await bench.press("Cancel");

  bench.run("unzip", "all.zip -d all");
  bench.run("convert", "-size 5x3 xc:#ebebff all/KEEPER.DAT/0001.png");
  bench.write("all/BELL.IFF.wav", Object.assign(bench.read("all/BELL.IFF.wav"), { 99: 0 }));
  await bench.drop("all/BELL.IFF.wav");
  await bench.says("changes 1 byte", ".question");
  await expect(bench.page.locator(".question .play")).toHaveCount(2);
  await bench.press("Cancel");
  bench.run("zip", "-r back.zip all");
  await bench.take("back.zip");
  await bench.says("3 edits", "#open-build");
  await bench.choose("KEEPER.DAT");
  await bench.press("Revert to shipped");
  await bench.says("1 edit", "#open-build");
});

test("a corrected layout keeps the rest, passes to similar files, and travels in the mod", async ({
  bench,
  page,
}) => {
  for (const name of ["A.BM", "B.BM"])
    bench.pack(`game/${name}`, Buffer.concat([Buffer.from(name), noise(1020)]));
  bench.write("game/colours.pal", Buffer.from([63, 0, 0, ...Array(765).fill(9)]));
  bench.run("zip", "-r game.zip game");
  await bench.open("game.zip");
  await bench.choose("A.BM");
  await bench.field("Read as").selectOption("Picture");
  await bench.field("Width").pressSequentially("32");
  await bench.field("Width").press("Enter");
  await bench.field("Palette").selectOption("colours.pal in game");
  await bench.field("Layout").selectOption("Amiga planes");
  await bench.field("Colours").selectOption("16");
  await bench.says("32 × 64, 16 colours", "#editor");
  await bench.press("Apply to 1 similar file");
  await bench.build({ Mod: "mod.zip" });
  bench.rnc("extract game.zip --mod mod.zip --convert -o work");
  expect(`${bench.run("identify", "work/assets/game/B.BM.png")}`).toContain("32x64");

  await page.locator("#open-build").click();
  await bench.press("Clear my work");
  await bench.press("Clear it");
  await expect(page.locator("#assets .thumb.bytes")).toHaveCount(2);
  await bench.ready();
  await bench.drop("mod.zip");
  await bench.choose("B.BM");
  await bench.says("32 × 64, 16 colours", "#editor");
  await expect(bench.field("Palette")).toHaveValue(/colours.pal/);
});
