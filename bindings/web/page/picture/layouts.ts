// How machines lay pixels out. A layout only says where each bit of a pixel lies, so reading and writing agree.

import type { Bytes } from "../protocol";
import type { Palette } from "./palettes";

/** How to look at a payload. */
export interface View {
  layout: LayoutName | "iff";
  width: number;
  /** Bits for each pixel. */
  depth: number;
  /** Bytes before the first pixel. */
  skip: number;
  palette?: Palette;
}

export interface Shape {
  width: number;
  height: number;
  depth: number;
}

interface Layout {
  label: string;
  /** The usual depth comes first. */
  depths: number[];
  /** A width is a multiple of this. */
  step: number;
  isTiled?: true;
  /** The bit at which a pixel starts, counted from the top bit of the first byte. */
  pixel(x: number, y: number, shape: Shape): number;
  /** How far from there its bit of value 2 ** `plane` lies. */
  plane(plane: number, shape: Shape): number;
}

const chunky = (plane: number, { depth }: Shape) => depth - 1 - plane;
const tile = (x: number, y: number, { width, depth }: Shape) =>
  ((y >> 3) * (width >> 3) + (x >> 3)) * 64 * depth;
const nintendo = {
  step: 8,
  isTiled: true,
  pixel: (x: number, y: number, shape: Shape) => tile(x, y, shape) + (y & 7) * 16 + (x & 7),
  plane: (plane: number) => (plane >> 1) * 128 + (plane & 1) * 8,
} as const;
const AMIGA_DEPTHS = [4, 1, 2, 3, 5, 6, 7, 8];

const TABLE = {
  rows: {
    label: "8-bit rows",
    depths: [8],
    step: 1,
    pixel: (x, y, { width }) => (y * width + x) * 8,
    plane: chunky,
  },
  amiga: {
    label: "Amiga, plane after plane",
    depths: AMIGA_DEPTHS,
    step: 8,
    pixel: (x, y, { width }) => y * width + x,
    plane: (plane, { width, height }) => plane * width * height,
  },
  interleaved: {
    label: "Amiga, interleaved",
    depths: AMIGA_DEPTHS,
    step: 8,
    pixel: (x, y, { width, depth }) => y * width * depth + x,
    plane: (plane, { width }) => plane * width,
  },
  atari: {
    label: "Atari ST",
    depths: [4, 1, 2],
    step: 16,
    pixel: (x, y, { width, depth }) => (y * width + (x & ~15)) * depth + (x & 15),
    plane: (plane) => plane * 16,
  },
  megadrive: {
    label: "Mega Drive tiles",
    depths: [4],
    step: 8,
    isTiled: true,
    pixel: (x, y, shape) => tile(x, y, shape) + (y & 7) * 32 + (x & 7) * 4,
    plane: chunky,
  },
  snes: { label: "SNES tiles", depths: [4, 2, 8], ...nintendo },
  gameboy: { label: "Game Boy tiles", depths: [2], ...nintendo },
} satisfies Record<string, Layout>;

export type LayoutName = keyof typeof TABLE;
export const LAYOUTS: Record<LayoutName, Layout> = TABLE;

/** Browsers refuse a larger canvas. What lies beyond it is reached with `skip`. */
export const MOST_ROWS = 16_384;
export const MOST_COLUMNS = 4096;

/** The pixels of some bytes, read and written in place. */
export class Raster implements Shape {
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  private readonly planes: number[];

  /** `stored` is the shape in the bytes, and `shown` the part of it that is the picture. */
  constructor(
    readonly bytes: Bytes,
    private readonly layout: Layout,
    private readonly stored: Shape,
    shown: Shape = { ...stored, height: Math.min(stored.height, MOST_ROWS) },
  ) {
    ({ width: this.width, height: this.height, depth: this.depth } = shown);
    this.planes = Array.from({ length: shown.depth }, (_, plane) => layout.plane(plane, stored));
  }

  static of(bytes: Bytes, name: LayoutName, width: number, depth: number): Raster {
    const layout = LAYOUTS[name];
    const rows = (bytes.length * 8) / (width * depth);
    // Whole planes leave a remainder, such as a palette, behind the picture.
    const height =
      name === "amiga" ? Math.floor(rows) : layout.isTiled ? 8 * Math.ceil(rows / 8) : Math.ceil(rows);
    return new Raster(bytes, layout, { width, height: Math.max(1, height), depth });
  }

  /** Bits past the end read as 0. */
  get(x: number, y: number): number {
    const start = this.layout.pixel(x, y, this.stored);
    let index = 0;
    for (let plane = 0; plane < this.depth; plane++) {
      const bit = start + this.planes[plane];
      index |= ((this.bytes[bit >>> 3] >> (~bit & 7)) & 1) << plane;
    }
    return index;
  }

  set(x: number, y: number, index: number): void {
    const start = this.layout.pixel(x, y, this.stored);
    for (let plane = 0; plane < this.depth; plane++) {
      const bit = start + this.planes[plane];
      const mask = 0x80 >> (bit & 7);
      this.bytes[bit >>> 3] = (this.bytes[bit >>> 3] & ~mask) | ((index >> plane) & 1 ? mask : 0);
    }
  }
}
