// A payload seen as a picture: guessing how, drawing it, and painting on it.

import type { Bytes } from "../protocol";
import { chunk, readIff } from "./iff";
import { LAYOUTS, type LayoutName, Raster, type View } from "./layouts";
import { colours, guessPalette } from "./palettes";

export interface Picture {
  raster: Raster;
  colours: number[];
  /** The payload with the raster's present pixels. */
  write(): Bytes;
}

/** The raster shares its bytes with `payload`, so paint only on a copy. */
export function open(payload: Bytes, view: View): Picture {
  const iff = view.layout === "iff" ? readIff(payload) : undefined;
  if (iff) {
    const own = chunk(payload, "CMAP") && guessPalette("", payload, "iff");
    return { ...iff, colours: colours(iff.raster.depth, view.palette ?? own) };
  }
  const layout = view.layout === "iff" ? "rows" : view.layout;
  const raster = Raster.of(payload.subarray(view.skip), layout, view.width, view.depth);
  return { raster, colours: colours(view.depth, view.palette), write: () => payload };
}

/** The layout that a game's pictures most likely have. */
export function guessLayout(name: string, media: string[]): LayoutName {
  const hints: [RegExp, LayoutName][] = [
    [/Amiga|\.adf$/i, "amiga"],
    [/\.(st|tos|prg)$/i, "atari"],
    [/Mega Drive|\.(md|gen|smd)$/i, "megadrive"],
    [/SNES|\.(sfc|smc)$/i, "snes"],
    [/\.gbc?$/i, "gameboy"],
  ];
  return hints.find(([pattern]) => [name, ...media].some((text) => pattern.test(text)))?.[1] ?? "rows";
}

export function guessView(payload: Bytes, layout: LayoutName | "iff", wantedDepth?: number): View {
  if (layout === "iff") return { layout, width: 320, depth: 8, skip: 0 };
  const { depths, step, isTiled } = LAYOUTS[layout];
  const depth = wantedDepth ?? depths[0];
  if (isTiled) return { layout, width: 128, depth, skip: 0 };
  const bitsInRow = layout === "amiga" ? 1 : depth;
  const widths = Array.from({ length: 640 / step }, (_, index) => (index + 1) * step).filter((it) => it >= 8);
  const stride = bestStride(
    payload,
    widths.map((width) => (width * bitsInRow) / 8),
  );
  return { layout, width: stride ? (stride * 8) / bitsInRow : 320, depth, skip: 0 };
}

/** The row length at which the edges in one row best continue in the next. */
function bestStride(bytes: Bytes, strides: number[]): number | undefined {
  const MOST_EDGES = 700;
  const usable = strides.filter((stride) => stride * 4 <= bytes.length);
  const edges: number[] = [];
  const hop = Math.max(1, Math.floor(bytes.length / MOST_EDGES));
  for (let at = 1; at < bytes.length && edges.length < MOST_EDGES; at += hop) {
    while (at < bytes.length && bytes[at] === bytes[at - 1]) at++;
    edges.push(at);
  }
  let [best, bestScore]: [number | undefined, number] = [undefined, 0];
  for (const stride of usable) {
    let score = 0;
    for (const at of edges) {
      if (at + stride >= bytes.length) break;
      // Both sides of the edge must go on, which a flat area would not score for.
      score += Number(bytes[at + stride] === bytes[at] && bytes[at + stride - 1] === bytes[at - 1]);
    }
    // Most pictures are whole rows, and a screen is 320 wide.
    score =
      (score + 4) * (bytes.length % stride === 0 ? 1.5 : 1) * (stride % 320 === 0 || stride === 40 ? 1.3 : 1);
    if (score > bestScore) [best, bestScore] = [stride, score];
  }
  return best;
}

/** Draws the top of a picture, with every `stride`th pixel. */
export function draw(
  canvas: HTMLCanvasElement,
  { raster, colours }: Picture,
  stride = 1,
  rows = raster.height,
): void {
  canvas.width = Math.ceil(raster.width / stride);
  canvas.height = Math.ceil(Math.min(rows, raster.height) / stride);
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = new DataView(image.data.buffer);
  for (let y = 0, at = 0; y < image.height; y++) {
    for (let x = 0; x < image.width; x++, at += 4) {
      pixels.setUint32(at, (colours[raster.get(x * stride, y * stride)] << 8) | 0xff);
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
