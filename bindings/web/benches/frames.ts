// How smoothly the page moves.

import type { Locator } from "@playwright/test";

const FRAMES = 240;

/** Scrolls an element in each frame, or drags the pointer over it, and prints how long the frames take. */
export async function timeFrames(title: string, target: Locator, move: "scroll" | "drag"): Promise<void> {
  const frames = await target.evaluate(
    async (element, { move, count }) => {
      const times: number[] = [];
      const { x, y } = element.getBoundingClientRect();
      for (let frame = 0; frame <= count; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        const place = { clientX: x - 8 * frame, clientY: y - 4 * frame };
        if (move === "scroll") element.scrollTop += 60;
        else element.dispatchEvent(new PointerEvent("pointermove", place));
      }
      return times.slice(1).map((time, index) => time - times[index]);
    },
    { move, count: FRAMES },
  );
  frames.sort((a, b) => a - b);
  const [median, slow] = [0.5, 0.95].map((share) => frames[Math.floor(share * FRAMES)].toFixed(1));
  console.log(`${title}: a frame takes ${median} ms, and ${slow} ms at the 95th percentile`);
}
