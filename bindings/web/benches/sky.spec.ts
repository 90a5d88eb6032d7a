// Opens and scrolls sky.dsk, which RNC_IMAGE names, beside `rnc scan`. RNC must name a release build.

import { execFileSync } from "node:child_process";
import type { Page } from "@playwright/test";
import { RNC, test } from "../tests/bench";
import { timeFrames } from "./frames";

const RUNS = 5;

/** The seconds from the next choice of files until they are listed, can be edited, and are all known by kind. */
function stages(page: Page): Promise<number[]> {
  return page.evaluate(async () => {
    await new Promise((picked) => addEventListener("change", picked, { capture: true }));
    const start = performance.now();
    const until = async (selector: string) => {
      while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
      return (performance.now() - start) / 1000;
    };
    const listed = await until("#assets .card");
    const unpacked = await until("#open-build:enabled");
    return [listed, unpacked, await until("#busy[hidden]")];
  });
}

function spread(figures: number[]): string {
  const sorted = [...figures].sort((a, b) => a - b).map((figure) => figure.toFixed(1));
  return `${sorted[RUNS >> 1]} (${sorted[0]} to ${sorted[RUNS - 1]})`;
}

test("sky.dsk", async ({ bench, page }) => {
  const image = process.env.RNC_IMAGE ?? "";
  test.skip(!image, "RNC_IMAGE is not set");
  for (const files of [[image], [image, image.replace(/dsk$/, "dnr")]]) {
    const runs: { scan: number; times: number[] }[] = [];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      execFileSync(RNC, ["scan", image], { stdio: "ignore" });
      const scan = (performance.now() - start) / 1000;
      await page.reload();
      const times = stages(page);
      await bench.pick(...files);
      runs.push({ scan, times: await times });
    }
    ["listed", "unpacked", "detected"].forEach((stage, nth) => {
      const seconds = spread(runs.map(({ times }) => times[nth]));
      const ratio = spread(runs.map(({ scan, times }) => times[nth] / scan));
      console.log(`${files.length} of 2 files, ${stage}: ${seconds} s, ${ratio} x rnc scan`);
    });
  }

  for (const mode of ["List", "Gallery"]) {
    await bench.button(mode).click();
    await timeFrames(mode, page.locator("#assets"), "scroll");
  }
});
