// The gallery's pictures. They are drawn a few at a time, so that scrolling never waits for them.

import { el } from "./dom";
import type { Item } from "./game";
import type { View } from "./picture/layouts";
import { draw, open } from "./picture/picture";

const SIZE = 160;
const SLICE_MS = 6;
const EXCERPT_BYTES = 260;

let waiting: [HTMLCanvasElement, () => void][] = [];

function drawWaiting(): void {
  const pauseAt = performance.now() + SLICE_MS;
  waiting = waiting.filter(([canvas]) => canvas.isConnected);
  while (waiting.length > 0 && performance.now() < pauseAt) waiting.shift()?.[1]();
  if (waiting.length > 0) requestAnimationFrame(drawWaiting);
}

export function thumbnail(item: Item, viewOf: (item: Item) => View): HTMLElement {
  const payload = item.versions.at(-1);
  if (!payload) return el("div", "thumb");
  if (item.kind === "text") {
    return el("div", "thumb excerpt", new TextDecoder("latin1").decode(payload.subarray(0, EXCERPT_BYTES)));
  }
  const canvas = Object.assign(el("canvas", "thumb"), { width: 1, height: 1 });
  const paint = () => {
    const picture = open(payload, viewOf(item));
    const { width } = picture.raster;
    draw(canvas, picture, Math.ceil(width / SIZE), Math.max(width, SIZE / 2));
  };
  if (waiting.push([canvas, paint]) === 1) requestAnimationFrame(drawWaiting);
  return canvas;
}
