// A user at the workbench, with the command line beside it for comparing.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test as base, expect, type Page } from "@playwright/test";

const ROOT = resolve(import.meta.dirname, "../../..");
export const RNC = process.env.RNC ?? resolve(ROOT, "target/debug/rnc");

export const sample = (name: string) => readFileSync(resolve(ROOT, "corpus", name));

/** Bytes that do not pack. */
export function noise(length: number): Buffer {
  return createHash("shake128", { outputLength: length }).digest();
}

export class Bench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  path = (name: string) => resolve(this.folder, name);
  read = (name: string) => readFileSync(this.path(name));
  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  run = (program: string, line: string) =>
    execFileSync(program, line.split(" "), { cwd: this.folder, stdio: "pipe" });
  rnc = (line: string) => this.run(RNC, line);

  write(name: string, bytes: Uint8Array | string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), bytes);
  }

  expectSame(name: string, other: string): void {
    expect(this.read(name).equals(this.read(other)), `${name} equals ${other}`).toBe(true);
  }

  async pick(label: string, name: string): Promise<void> {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.button(label).click()]);
    await chooser.setFiles(this.path(name));
  }

  /** As from a file manager, so a folder works too. */
  async drop(name: string, onto = "header"): Promise<void> {
    const box = await this.page.locator(onto).boundingBox();
    const browser = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: [this.path(name)], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await browser.send("Input.dispatchDragEvent", {
        type,
        x: (box?.x ?? 0) + 20,
        y: (box?.y ?? 0) + 20,
        data,
      });
    }
  }

  async ready(): Promise<void> {
    await expect(this.page.locator("#open-build")).toBeEnabled();
    await expect(this.page.locator("#game-screen")).toBeVisible();
    await expect(this.page.locator("#busy")).toBeHidden();
  }

  async choose(name: string): Promise<void> {
    await this.page.getByLabel("Filter by name").fill(name);
    await this.page.locator("#assets").getByRole("option").first().click();
  }

  async download(label: string, name: string): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(label).click()]);
    await download.saveAs(this.path(name));
    return this.read(name);
  }

  /** Opens the build dialog, and saves each of its downloads under a name. */
  async build(downloads: Record<string, string>): Promise<void> {
    if (!(await this.page.locator("#build").isVisible())) await this.page.locator("#open-build").click();
    for (const [label, name] of Object.entries(downloads)) await this.download(label, name);
    await this.button("Close").click();
  }

  /** The sample, which is also saved as `sample.md` and extracted into `work`. */
  async openSample(): Promise<void> {
    await this.button("Try a sample").click();
    await this.ready();
    await this.build({ "Download the game": "sample.md" });
    this.rnc("extract sample.md -o work");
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
    await page.goto(pathToFileURL(resolve(import.meta.dirname, "../dist/index.html")).href);
    mkdirSync(info.outputPath(), { recursive: true });
    await use(new Bench(page, info.outputPath()));
    expect(faults).toEqual([]);
  },
});
