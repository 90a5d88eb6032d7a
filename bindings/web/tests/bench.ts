// A user at the workbench, with the command line beside it for comparing.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test as base, expect, type Page } from "@playwright/test";

const ROOT = resolve(import.meta.dirname, "../../..");
export const RNC = process.env.RNC ?? resolve(ROOT, "target/debug/rnc");

export const sample = (name: string) => readFileSync(resolve(ROOT, "corpus", name));
export const TEXT = sample("plain/text.txt");

declare global {
  var saved: Promise<{ name: string; url: string }>[];
}

/** Bytes that do not pack. */
export function noise(length: number): Buffer {
  return createHash("shake128", { outputLength: length }).digest();
}

/** Firefox's driver does not report downloads, so the page's links hand their files to the test. */
function catchDownloads(): void {
  const [blobs, create] = [new Map<string, Blob>(), URL.createObjectURL];
  globalThis.saved = [];
  URL.createObjectURL = (blob) => [create(blob)].map((url) => blobs.set(url, blob as Blob) && url)[0];
  HTMLAnchorElement.prototype.click = function () {
    const reader = new FileReader();
    saved.push(
      new Promise((done) =>
        reader.addEventListener("load", () => done({ name: this.download, url: `${reader.result}` })),
      ),
    );
    reader.readAsDataURL(blobs.get(this.href) as Blob);
  };
}

export class Bench {
  /** The name that the page gave the last download. */
  savedAs = "";

  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  path = (name: string) => resolve(this.folder, name);
  read = (name: string) => readFileSync(this.path(name));
  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  press = (name: string | RegExp) => this.button(name).last().click();
  field = (name: string) => this.page.locator(`#reading [name="${name}"]`);
  run = (program: string, line: string) =>
    execFileSync(program, line.split(" "), { cwd: this.folder, stdio: "pipe" });
  rnc = (line: string) => this.run(RNC, line);

  write(name: string, bytes: Uint8Array | string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), bytes);
  }

  /** Writes a file that is packed as the games' were. */
  pack(name: string, payload: Uint8Array | string): Buffer {
    this.write("payload.tmp", payload);
    this.write(name, this.rnc("pack payload.tmp -l propack -o -"));
    return this.read(name);
  }

  /** A Mega Drive ROM with a right checksum and a table of four texts, and its extract folder `work`. */
  makeRom(size = 0x2000): void {
    const rom = Buffer.alloc(size, 0xff).fill(0, 0, 0x400);
    rom.write("SEGA MEGA DRIVE ", 0x100);
    rom.writeUInt32BE(size - 1, 0x1a4);
    for (let [row, at] = [0, 0x400]; row < 4; row++) {
      rom.writeUInt32BE(at, 0x200 + 4 * row);
      at += this.pack("stream.tmp", TEXT.subarray(1500 * row, 1500 * row + 1500)).copy(rom, at);
      at += at % 2;
    }
    this.write("unsummed", rom);
    this.rnc("extract unsummed -o first");
    this.rnc("build first --fix-checksum auto -o game.md");
    this.rnc("extract game.md -o work");
  }

  expectSame(name: string, other: string): void {
    expect(this.read(name).equals(this.read(other)), `${name} equals ${other}`).toBe(true);
  }

  async inAnotherTab(): Promise<Bench> {
    const page = await this.page.context().newPage();
    await page.addInitScript(catchDownloads);
    await page.goto(this.page.url());
    await page.bringToFront();
    return new Bench(page, this.folder);
  }

  /** Loads the page again, and goes on with the work that it offers for these files. */
  async reopen(...names: string[]): Promise<void> {
    await this.ready();
    await this.page.reload();
    await this.drop(...names);
    await this.press("Go on");
    await this.ready();
  }

  /** Clicks a cell of a level, or of its tiles, while all of them are fitted in. */
  async clickCell(id: string, [x, y]: number[], [width, height]: number[], button?: "right"): Promise<void> {
    const box = await this.page.locator(id).evaluate((it) => [it.clientWidth, it.clientHeight]);
    const isMap = id === "#level-map";
    const scale = isMap ? Math.min(box[0] / width, box[1] / height) : box[0] / width;
    const [left, top] = isMap ? [(box[0] - width * scale) / 2, (box[1] - height * scale) / 2] : [0, 0];
    const position = { x: left + (x + 0.5) * scale, y: top + (y + 0.5) * scale };
    await this.page.locator(id).click({ position, button });
  }

  async pick(...names: string[]): Promise<void> {
    await this.page.locator("#pick-file").setInputFiles(names.map(this.path));
  }

  drop(...names: string[]): Promise<void> {
    return this.dropOn("body", ...names);
  }

  async dropOn(target: string, ...names: string[]): Promise<void> {
    const files = names.map((name) => [basename(name), this.read(name).toString("base64")]);
    // The page may draw a list anew at any moment, so the target is found in the same turn as it is used.
    const drop = ({ target, files }: { target: string; files: string[][] }) => {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of files)
        dataTransfer.items.add(new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name));
      const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
      return document.querySelector(target)?.dispatchEvent(event) !== undefined;
    };
    await expect.poll(() => this.page.evaluate(drop, { target, files })).toBe(true);
  }

  async ready(): Promise<void> {
    await expect(this.page.locator("#game-screen")).toBeVisible();
    await expect(this.page.locator("#open-build")).toBeEnabled();
    await expect(this.page.locator("#busy")).toBeHidden();
  }

  async open(...names: string[]): Promise<void> {
    await this.drop(...names);
    await this.ready();
  }

  async openSample(): Promise<void> {
    await this.press("Try a sample");
    await this.ready();
  }

  /** Types an `rnc.toml`, before anything is edited. */
  async useRules(text: string): Promise<void> {
    await this.page.locator("#open-build").click();
    await this.page.getByText("All settings").click();
    await this.page.getByLabel("rnc.toml").fill(text);
    await this.press("Use these settings");
    await this.says("Nothing is edited yet. It builds", "#outcome");
    await this.press("Close");
  }

  /** Drops edits, and takes them. */
  async take(...names: string[]): Promise<void> {
    await this.drop(...names);
    await this.press(/^Take \d+ edit/);
  }

  /** In Firefox, `fill` would add to the number that is there. */
  async typeWidth(width: number): Promise<void> {
    await this.field("Width").press("Control+a");
    await this.page.keyboard.type(`${width}`);
  }

  async choose(name: string): Promise<void> {
    await this.page.getByLabel("Filter by name").fill(name);
    await this.page.locator("#assets").getByRole("option").first().click();
  }

  async download(label: string, name: string): Promise<Buffer> {
    await this.press(label);
    await expect.poll(() => this.page.evaluate(() => saved.length)).toBe(1);
    const file = await this.page.evaluate(() => saved.pop());
    this.savedAs = file?.name ?? "";
    this.write(name, Buffer.from(file?.url.split(",")[1] ?? "", "base64"));
    return this.read(name);
  }

  /** Opens the build dialog, and saves each of its downloads under a name. */
  async build(downloads: Record<string, string>): Promise<void> {
    if (!(await this.page.locator("#build").isVisible())) await this.page.locator("#open-build").click();
    for (const [label, name] of Object.entries(downloads)) await this.download(label, name);
    await this.press("Close");
  }

  /** The colour at a place in the picture that is shown. */
  pixel(x: number, y: number): Promise<number[]> {
    const read = (canvas: HTMLCanvasElement, [x, y]: number[]) => [
      ...(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data ?? []),
    ];
    return this.page.locator("#picture").evaluate(read, [x, y]);
  }

  says(text: string | RegExp, where = "#message"): Promise<void> {
    return expect(this.page.locator(where)).toContainText(text);
  }
}

/** Every test also proves that the page throws nothing, and asks for nothing outside itself. */
export const test = base.extend<{ bench: Bench }>({
  bench: async ({ page }, use, info) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
    await page.addInitScript(catchDownloads);
    await page.goto(pathToFileURL(resolve(import.meta.dirname, "../dist/index.html")).href);
    mkdirSync(info.outputPath(), { recursive: true });
    await use(new Bench(page, info.outputPath()));
    expect(faults).toEqual([]);
  },
});
