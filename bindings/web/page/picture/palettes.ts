// Palettes as the machines store them. A colour is 0xRRGGBB.

import type { Bytes } from "../protocol";
import { chunk } from "./iff";

/** Colours from another asset. */
export interface Palette {
  path: string;
  bytes: Bytes;
  format: PaletteFormat;
  skip: number;
}

const level = (value: number, most: number) => Math.round(((value & most) * 255) / most);
const rgb = (red: number, green: number, blue: number, most: number) =>
  (level(red, most) << 16) | (level(green, most) << 8) | level(blue, most);

const TABLE = {
  vga: { label: "VGA, 6 bits", size: 3, read: ([red, green, blue]: Bytes) => rgb(red, green, blue, 63) },
  rgb: { label: "RGB, 8 bits", size: 3, read: ([red, green, blue]: Bytes) => rgb(red, green, blue, 255) },
  amiga: { label: "Amiga", size: 2, read: ([high, low]: Bytes) => rgb(high, low >> 4, low, 15) },
  atari: { label: "Atari ST", size: 2, read: ([high, low]: Bytes) => rgb(high, low >> 4, low, 7) },
  megadrive: {
    label: "Mega Drive",
    size: 2,
    read: ([high, low]: Bytes) => rgb(low >> 1, low >> 5, high >> 1, 7),
  },
  snes: {
    label: "SNES",
    size: 2,
    read: ([low, high]: Bytes) => rgb(low, (high << 3) | (low >> 5), high >> 2, 31),
  },
};

export type PaletteFormat = keyof typeof TABLE;
export const PALETTE_FORMATS: Record<PaletteFormat, { label: string }> = TABLE;

export function guessPalette(path: string, bytes: Bytes, layout: string): Palette {
  const map = chunk(bytes, "CMAP");
  if (map) return { path, bytes, format: "rgb", skip: map.start };
  const byLayout: Record<string, PaletteFormat> = {
    amiga: "amiga",
    interleaved: "amiga",
    atari: "atari",
    megadrive: "megadrive",
    snes: "snes",
    gameboy: "snes",
  };
  const format = byLayout[layout] ?? (bytes.subarray(0, 768).every((byte) => byte < 64) ? "vga" : "rgb");
  return { path, bytes, format, skip: 0 };
}

/** All the colours of a picture. Those that `palette` lacks are grey. */
export function colours(depth: number, palette?: Palette): number[] {
  const most = 2 ** depth - 1;
  return Array.from({ length: most + 1 }, (_, index) => {
    if (!palette) return rgb(index, index, index, most);
    const { size, read } = TABLE[palette.format];
    const entry = palette.bytes.subarray(palette.skip + index * size).subarray(0, size);
    return entry.length === size ? read(entry) : rgb(index, index, index, most);
  });
}
