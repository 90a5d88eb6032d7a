// Undo, redo, drafts and questions: no work is lost.

import { expect } from "@playwright/test";
import { noise, TEXT, test } from "./bench";

test("typing that cannot be taken is a draft, until its code page is chosen", async ({ bench, page }) => {
  bench.pack("BRIEF.DAT", "THE CAMP IS IN THE NORTH.\n".repeat(9));
  await bench.open("BRIEF.DAT");
  await bench.field("Code page").selectOption("cp437");
  await page.getByLabel("Your text").fill("ENLÈVEMENT");
  await bench.says("1 draft", "#open-build");
  await bench.says("draft", "#fit");
  await bench.reopen("BRIEF.DAT");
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

test("one tab has a game at a time", async ({ bench, page }) => {
  bench.makeRom();
  await bench.open("game.md");
  await page.getByLabel("Your text").fill("The first tab's.");
  await bench.says("It fits", "#fit");
  const other = await bench.inAnotherTab();
  await other.drop("game.md");
  await other.press("Leave it there");
  await expect(other.page.locator("#start-screen")).toBeVisible();
  await other.drop("game.md");
  await other.press("Take it over");
  await other.press("Clear it, and start again");
  await page.bringToFront();
  await bench.says("Another tab has taken this game over", ".question");
  await bench.press("Open it here again");
  await bench.press("Take it over");
  await bench.ready();
  await expect(page.locator("#open-build")).toHaveText("Build");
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
  await bench.reopen("game.md");
  await expect(page.getByLabel("Your text")).toHaveValue("Old words.");
  await expect(page.getByLabel("Title")).toHaveValue("Old");
  await expect(page.locator("#level")).toHaveValue("max");
});

const words = `${TEXT}`.match(/[A-Za-z]+ [a-z]+ [a-z]+/g)?.slice(0, 30) ?? [];

test("a draft changes nothing, keeps its reason, and is a step like any other", async ({ bench, page }) => {
  bench.pack("LANG.DAT", `${words.join("\0")}\0`);
  await bench.open("LANG.DAT");
  await bench.field("Code page").selectOption("cp437");
  await bench.ready();
  const rows = page.locator(".string textarea");
  await rows.nth(2).fill("x".repeat(99));
  await rows.nth(25).pressSequentially("O NÃO");
  await expect(page.locator("#open-build")).toHaveText("Build (1 draft)");
  await bench.reopen("LANG.DAT");
  const reason = page.locator("#problem .draft", { hasText: "'Ã'" });
  await reason.getByText("Go to it").click();
  await expect(rows.nth(25)).toBeFocused();
  await reason.getByText("Discard the draft").click();
  await expect(rows.nth(25)).toHaveValue("");
  await expect(rows.nth(2)).toHaveValue("x".repeat(99));
  await bench.press("Undo");
  await bench.says("Undid the draft in LANG.DAT");
  await expect(rows.nth(25)).toHaveValue("O NÃO");

  await bench.field("Code page").selectOption("cp850");
  await expect(page.locator("#open-build")).toHaveText("Build (1 edit, 1 draft)");
  await bench.field("Code page").selectOption("latin-1");
  await bench.ready();
  await expect(rows.nth(25)).toHaveValue("O NÃO");
  expect((await bench.download("Save payload", "new")).toString("latin1")).toContain("O NÃO");
});

test("undo keeps the caret, and works after any control and with any keyboard", async ({ bench, page }) => {
  await bench.openSample();
  await bench.choose("STORY");
  const field = page.getByLabel("Your text");
  await field.focus();
  await field.evaluate((it: HTMLTextAreaElement) => it.setSelectionRange(4, 4));
  await page.keyboard.type("VERY ");
  await page.keyboard.press("Control+z");
  await page.keyboard.type("OLD ");
  await expect(field).toHaveValue(/^THE OLD LAST LIGHT/);

  await bench.choose("CAVE");
  await bench.typeWidth(160);
  await bench.field("Width").press("Enter");
  await bench.says("160 × 400", "#editor");
  await page.keyboard.press("Control+z");
  await bench.says("Undid the change of how CAVE.RAW is read");
  await bench.says("320 × 200", "#editor");
  await page.locator("body").dispatchEvent("keydown", { key: "я", code: "KeyZ", ctrlKey: true });
  await bench.says("STORY", "#asset-name");
  await expect(field).toHaveValue(/^THE LAST LIGHT/);
});

test("strings are translated in a table", async ({ bench, page }) => {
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

  bench.write("0006.png", bench.read("mine.png"));
  await bench.take("0006.png");
  await expect(page.locator("#editor")).not.toContainText("5 × 3");
  await bench.download("Save PNG", "all.zip");
  bench.run("unzip", "all.zip");
  expect(`${bench.run("identify", "KEEPER.DAT/0006.png")}`).toContain("5x3");
});

test("a palette inside a program is chosen, and stays once all is found", async ({ bench }) => {
  const value = (x: number, y: number) =>
    Math.floor(Math.hypot(x - 140, y - 90) / 9 + 3 * Math.sin(x / 17)) & 15;
  const planes = (shift: number) =>
    Buffer.from(
      Array.from({ length: 32_000 }, (_, at) => {
        const bit = (nth: number) =>
          (value((at % 40) * 8 + nth + shift, Math.floor(at / 40) % 200) >> (at / 8000)) & 1;
        return [0, 1, 2, 3, 4, 5, 6, 7].reduce((byte, nth) => 2 * byte + bit(nth), 0);
      }),
    );
  const fire = (nth: number) => [Math.min(15, 2 * nth), nth, Math.floor((nth * nth) / 15)];
  const ice = (nth: number) => fire(nth).reverse();
  const ramp = (colour: typeof fire) =>
    Buffer.from(Array.from({ length: 16 }, (_, nth) => colour(nth)).flatMap(([r, g, b]) => [r, 16 * g + b]));
  const code = (length: number) => noise(length).map((byte) => byte | 0x40);
  for (const [nth, name] of ["A.RAW", "B.RAW", "C.PIC"].entries()) bench.pack(`game/${name}`, planes(nth));
  bench.pack("game/GOLF", Buffer.concat([code(3000), ramp(fire), code(500), ramp(ice), code(3000)]));
  bench.run("zip", "-r game.zip game");
  await bench.open("game.zip");
  await bench.choose("A.RAW");
  const grey = await bench.pixel(9, 9);
  await bench.press("Take palette 1");
  await bench.ready();
  const coloured = await bench.pixel(9, 9);
  const wanted = [fire, ice].map((colour) => [...colour(value(9, 9)).map((it) => 17 * it), 255]);
  expect(wanted).toContainEqual(coloured);

  await bench.press("Apply to 1 similar file");
  await bench.ready();
  await bench.choose("C.PIC");
  await bench.field("Palette").selectOption({ index: 1 });
  await bench.ready();
  expect(await bench.pixel(7, 9)).toEqual(coloured);
  await bench.field("Palette").selectOption("None");
  await bench.ready();
  await expect(bench.button("Take palette 1")).toBeVisible();
  expect(await bench.pixel(7, 9)).toEqual(grey);
  await bench.choose("B.RAW");
  expect(await bench.pixel(8, 9)).toEqual(coloured);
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
