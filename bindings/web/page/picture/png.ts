// Pictures to indexed PNGs, and edited PNGs back to payloads.

import { type DecodedPng, decode, encode, hasPngSignature } from "fast-png";
import { count, hex } from "../dom";
import type { Bytes } from "../protocol";
import type { View } from "./layouts";
import { open } from "./picture";

export const isPng = hasPngSignature;

const SIZE_AT = 16;
const TRANSPARENT = -1;
const COLOURS_LISTED = 6;

export function toPng(payload: Bytes, view: View): Bytes {
  const { raster, colours } = open(payload, view);
  const { width, height } = raster;
  const data = Uint8Array.from({ length: width * height }, (_, at) =>
    raster.get(at % width, Math.floor(at / width)),
  );
  const palette = colours.map((colour) => [colour >> 16, (colour >> 8) & 255, colour & 255]);
  return Uint8Array.from(encode({ width, height, data, depth: 8, channels: 1, palette }));
}

/** `payload` with the pixels of `file`, in the first of `views` that has its size. */
export function fromPng(file: Bytes, payload: Bytes, views: View[]): Bytes {
  const pictures = views.map((view) => open(payload.slice(), view));
  const header = new DataView(Uint8Array.from({ length: 8 }, (_, at) => file[SIZE_AT + at]).buffer);
  const [width, height] = [header.getUint32(0), header.getUint32(4)];
  const picture = pictures.find(({ raster }) => raster.width === width && raster.height === height);
  if (!picture) {
    const { raster } = pictures[0];
    throw new Error(
      `The PNG is ${width} × ${height}, and the picture is ${raster.width} × ${raster.height}.`,
    );
  }
  const { raster, colours } = picture;
  const pixelAt = reader(file);
  const strangers = new Map<number, string>();
  let isChanged = false;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [colour, own] = pixelAt(x, y);
      const old = raster.get(x, y);
      // A palette can hold a colour twice, so the PNG's own index counts first, and then the old one.
      const index = colours[own] === colour ? own : colours[old] === colour ? old : colours.indexOf(colour);
      if (index < 0 && !strangers.has(colour)) strangers.set(colour, `${nameOf(colour)} at ${x}, ${y}`);
      if (index < 0 || index === old) continue;
      raster.set(x, y, index);
      if (raster.get(x, y) !== index)
        throw new Error(`The pixel at ${x}, ${y} lies past the end of the payload.`);
      isChanged = true;
    }
  }
  if (strangers.size > 0) {
    const listed = [...strangers.values()].slice(0, COLOURS_LISTED).join("; ");
    const more = strangers.size > COLOURS_LISTED ? "; and more" : "";
    throw new Error(
      `The PNG has ${count(strangers.size, "colour")} that the palette lacks: ${listed}${more}.`,
    );
  }
  return isChanged ? picture.write() : payload;
}

function nameOf(colour: number): string {
  return colour === TRANSPARENT ? "transparent" : `#${hex(colour, 6)}`;
}

/** Gives a pixel's colour, and its index or else -1. */
function reader(file: Bytes): (x: number, y: number) => [number, number] {
  let png: DecodedPng;
  try {
    png = decode(file, { checkCrc: true });
  } catch (error) {
    throw new Error(`The PNG cannot be read: ${(error as Error).message}.`);
  }
  const { data, width, depth, channels, palette } = png;
  const most = 2 ** depth - 1;
  const sample = (x: number, y: number, channel: number) => {
    if (depth >= 8) return data[(y * width + x) * channels + channel];
    const byte = data[y * Math.ceil((width * depth) / 8) + ((x * depth) >> 3)];
    return (byte >> (8 - depth - ((x * depth) & 7))) & most;
  };
  const pack = ([red, green, blue]: number[]) => (red << 16) | (green << 8) | blue;
  return (x, y) => {
    if (palette && channels === 1) return [pack(palette[sample(x, y, 0)] ?? []), sample(x, y, 0)];
    if (channels % 2 === 0 && sample(x, y, channels - 1) < most) return [TRANSPARENT, -1];
    const levels = [0, 1, 2].map((channel) =>
      Math.round((sample(x, y, channels < 3 ? 0 : channel) * 255) / most),
    );
    return [pack(levels), -1];
  };
}
