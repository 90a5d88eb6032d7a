// Draws assets. Those of the gallery are drawn a few at a time, so that scrolling never waits for them.

import { button, count, el, fill } from "./dom";
import type { Game } from "./game";
import { type Item, isPicture } from "./items";
import type { Bytes, Rgb } from "./protocol";
import type { Edits } from "./work";

const SLICE_MS = 5;
const EXCERPT_LETTERS = 260;
const WAVE = { width: 240, height: 96 };
const WAV_HEADER = 44;
const BYTE_RATE_AT = 28;

const speaker = new Audio();
let waiting: [HTMLElement, () => void][] = [];

export const css = (colour: Rgb) => `#${colour.map((part) => part.toString(16).padStart(2, "0")).join("")}`;

export function canvasOf({
  value: { width, height },
  download,
}: {
  value: { width: number; height: number };
  download: Bytes;
}): HTMLCanvasElement {
  const canvas = Object.assign(el("canvas"), { width, height });
  canvas
    .getContext("2d")
    ?.putImageData(new ImageData(new Uint8ClampedArray(download.buffer), width, height), 0, 0);
  return canvas;
}

/** A button that plays a sound and stops it, and the sound's length. */
function player(wav: Bytes): HTMLElement[] {
  const play = button(
    "▶",
    () => {
      const wasPlaying = play.ariaLabel === "Stop";
      speaker.onpause?.(new Event("pause"));
      speaker.onpause = null;
      speaker.pause();
      if (wasPlaying) return;
      URL.revokeObjectURL(speaker.src);
      speaker.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
      speaker.onpause = () => Object.assign(play, { textContent: "▶", ariaLabel: "Play" });
      Object.assign(play, { textContent: "■", ariaLabel: "Stop" });
      // A newer sound interrupts it.
      speaker.play().catch(() => {});
    },
    "play",
  );
  play.ariaLabel = "Play";
  const seconds = (wav.length - WAV_HEADER) / new DataView(wav.buffer).getUint32(BYTE_RATE_AT, true);
  return [play, el("span", "length", `${seconds.toFixed(1)} s`)];
}

function wave(wav: Bytes): HTMLCanvasElement {
  const [canvas, samples] = [Object.assign(el("canvas", "wave"), WAVE), wav.subarray(WAV_HEADER)];
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = "#5b84e0";
  for (let x = 0; x < WAVE.width; x++) {
    const part = samples.subarray((x * samples.length) / WAVE.width).subarray(0, 32);
    const [low, high] = [Math.min(128, ...part), Math.max(128, ...part)].map(
      (it) => (it * WAVE.height) / 256,
    );
    context.fillRect(x, low, 1, high - low + 1);
  }
  return canvas;
}

function contents(game: Game, item: Item, edits?: Edits): (Node | string)[] {
  const view = game.view(item, true, edits);
  if (isPicture(item)) return [canvasOf(view)];
  if (item.form.kind === "text" || item.form.kind === "records")
    return [new TextDecoder().decode(view.download).slice(0, EXCERPT_LETTERS)];
  if (item.form.kind === "sound") return [wave(view.download), ...player(view.download)];
  if (item.form.kind === "strings") {
    const originals = new TextDecoder().decode(view.download).matchAll(/^msgid "(.+)"$/gm);
    return [
      [...originals]
        .map(([, words]) => words)
        .join("\n")
        .slice(0, EXCERPT_LETTERS),
    ];
  }
  const { colours } = view.value;
  const width = 2 ** Math.ceil(Math.log2(colours.length) / 2);
  const pixels = new Uint8Array(4 * width * Math.ceil(colours.length / width));
  pixels.set(colours.flatMap((colour) => [...colour, 255]));
  return [
    canvasOf({
      value: { width, height: pixels.length / 4 / width },
      download: pixels,
    }),
  ];
}

function paint(frame: HTMLElement, game: Game, item: Item, edits?: Edits): HTMLElement {
  try {
    fill(frame, ...contents(game, item, edits));
  } catch {
    // The inspector says why it cannot be read.
    fill(frame, "?");
  }
  return frame;
}

const canShow = ({ form, bytes }: Item) => bytes !== undefined && (form.kind ?? "bytes") !== "bytes";

/** One that will stay without a picture has its length, so that it does not look like a failure. */
function frameOf(item: Item): HTMLElement {
  const length = !canShow(item) && item.bytes && el("span", "faint", count(item.bytes.length, "byte"));
  return el("div", `thumb ${item.form.kind ?? "bytes"}`, length);
}

/** A small view of an asset, as it is now or with `edits`. */
export function showing(game: Game, item: Item, edits?: Edits): HTMLElement {
  return canShow(item) ? paint(frameOf(item), game, item, edits) : frameOf(item);
}

function drawWaiting(): void {
  const pauseAt = performance.now() + SLICE_MS;
  waiting = waiting.filter(([frame]) => frame.isConnected);
  while (waiting.length > 0 && performance.now() < pauseAt) waiting.shift()?.[1]();
  if (waiting.length > 0) requestAnimationFrame(drawWaiting);
}

export function thumbnail(game: Game, item: Item): HTMLElement {
  const frame = frameOf(item);
  // The list is one stop for the keyboard, and Enter plays the selected sound.
  const draw = () => paint(frame, game, item).querySelector("button")?.setAttribute("tabindex", "-1");
  if (canShow(item) && waiting.push([frame, draw]) === 1) requestAnimationFrame(drawWaiting);
  return frame;
}
