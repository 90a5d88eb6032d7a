// Lists and scrolls sky.dsk, which RNC_IMAGE names, beside `rnc scan`. RNC must name a release build.

import { execFileSync } from "node:child_process";
import { RNC, test } from "../tests/bench";

const RUNS = 5;
const FRAMES = 240;

test("sky.dsk", async ({ bench, page }) => {
  const image = process.env.RNC_IMAGE ?? "";
  test.skip(!image, "RNC_IMAGE is not set");
  const best = { scan: Infinity, listed: Infinity, unpacked: Infinity };
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    execFileSync(RNC, ["scan", image], { stdio: "ignore" });
    best.scan = Math.min(best.scan, performance.now() - start);

    await page.reload();
    const times = page.evaluate(async () => {
      await new Promise((picked) => addEventListener("change", picked, { capture: true }));
      const start = performance.now();
      const until = async (selector: string) => {
        while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
        return performance.now() - start;
      };
      return [await until("#assets .card"), await until("#open-build:enabled")];
    });
    await bench.pick(image, image.replace(/dsk$/, "dnr"));
    const [listed, unpacked] = await times;
    [best.listed, best.unpacked] = [Math.min(best.listed, listed), Math.min(best.unpacked, unpacked)];
  }
  for (const [name, time] of Object.entries(best)) {
    console.log(`${name}: ${time.toFixed(0)} ms, ${(time / best.scan).toFixed(1)} x rnc scan`);
  }

  for (const mode of ["List", "Gallery"]) {
    await bench.button(mode).click();
    const frames = await page.locator("#assets").evaluate(async (list, count) => {
      const times: number[] = [];
      for (let frame = 0; frame <= count; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        list.scrollTop += 60;
      }
      return times.slice(1).map((time, index) => time - times[index]);
    }, FRAMES);
    frames.sort((a, b) => a - b);
    const [median, slow] = [0.5, 0.95].map((share) => frames[Math.floor(share * FRAMES)].toFixed(1));
    console.log(`${mode}: a frame takes ${median} ms, and ${slow} ms at the 95th percentile`);
  }
});
