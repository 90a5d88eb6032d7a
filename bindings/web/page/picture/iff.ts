// IFF pictures: ILBM, which has bitplanes, and Deluxe Paint's PBM, which has rows of bytes.

import type { Bytes } from "../protocol";
import { LAYOUTS, MOST_COLUMNS, MOST_ROWS, Raster } from "./layouts";

const FORM_HEADER = 12;
const CHUNK_HEADER = 8;
const BITMAP_HEADER = 20;
const HAS_MASK_PLANE = 1;
const LONGEST_RUN = 128;

interface Chunk {
  start: number;
  bytes: Bytes;
}

export interface Iff {
  raster: Raster;
  /** The file with the raster's present pixels. */
  write(): Bytes;
}

const fields = (bytes: Bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const tag = (file: Bytes, at: number) => String.fromCharCode(...file.subarray(at, at + 4));

export function chunk(file: Bytes, name: string): Chunk | undefined {
  if (tag(file, 0) !== "FORM") return undefined;
  for (let at = FORM_HEADER; at + CHUNK_HEADER <= file.length; ) {
    const [start, length] = [at + CHUNK_HEADER, fields(file).getUint32(at + 4)];
    if (tag(file, at) === name) return { start, bytes: file.subarray(start, start + length) };
    at = start + length + (length % 2);
  }
  return undefined;
}

/** Undefined unless it is a picture of up to 256 colours. */
export function readIff(file: Bytes): Iff | undefined {
  const [header, body] = [chunk(file, "BMHD")?.bytes, chunk(file, "BODY")];
  if (!header || header.length < BITMAP_HEADER || !body) return undefined;
  const [width, height] = [fields(header).getUint16(0), fields(header).getUint16(2)];
  const [planes, masking, compression] = header.subarray(8);
  const isChunky = tag(file, 8) === "PBM ";
  const isTooLarge = width > MOST_COLUMNS || height > MOST_ROWS || planes > 8;
  if (width * height * planes === 0 || isTooLarge || compression > 1) return undefined;

  const depth = isChunky ? 8 : planes;
  const stored = isChunky
    ? { width: width + (width % 2), height, depth }
    : { width: 16 * Math.ceil(width / 16), height, depth: planes + Number(masking === HAS_MASK_PLANE) };
  const pixels = new Uint8Array((stored.width * height * stored.depth) / 8);
  if (compression) expandRuns(body.bytes, pixels);
  else pixels.set(body.bytes.subarray(0, pixels.length));
  const rowBytes = isChunky ? stored.width : stored.width / 8;
  return {
    raster: new Raster(pixels, LAYOUTS[isChunky ? "rows" : "interleaved"], stored, { width, height, depth }),
    write: () => withBody(file, body, compression ? packRuns(pixels, rowBytes) : pixels),
  };
}

function expandRuns(packed: Bytes, pixels: Bytes): void {
  for (let [from, to] = [0, 0]; from < packed.length && to < pixels.length; ) {
    const code = packed[from++];
    if (code < LONGEST_RUN) {
      pixels.set(packed.subarray(from, from + Math.min(code + 1, pixels.length - to)), to);
      [from, to] = [from + code + 1, to + code + 1];
    } else if (code > LONGEST_RUN) {
      pixels.fill(packed[from++], to, to + 257 - code);
      to += 257 - code;
    }
  }
}

/** No run crosses the end of a row, as loaders rely on that. */
function packRuns(pixels: Bytes, rowBytes: number): Bytes {
  const packed: number[] = [];
  for (let at = 0; at < pixels.length; ) {
    const limit = Math.min(at + LONGEST_RUN, at - (at % rowBytes) + rowBytes);
    const startsRun = (from: number) =>
      from + 2 < limit && pixels[from] === pixels[from + 1] && pixels[from] === pixels[from + 2];
    let end = at + 1;
    if (startsRun(at)) {
      while (end < limit && pixels[end] === pixels[at]) end++;
      packed.push(257 - (end - at), pixels[at]);
    } else {
      while (end < limit && !startsRun(end)) end++;
      packed.push(end - at - 1, ...pixels.subarray(at, end));
    }
    at = end;
  }
  return Uint8Array.from(packed);
}

function withBody(file: Bytes, old: Chunk, body: Bytes): Bytes {
  const even = (length: number) => length + (length % 2);
  const tail = file.subarray(old.start + even(old.bytes.length));
  const result = new Uint8Array(old.start + even(body.length) + tail.length);
  result.set(file.subarray(0, old.start));
  result.set(body, old.start);
  result.set(tail, old.start + even(body.length));
  fields(result).setUint32(old.start - 4, body.length);
  fields(result).setUint32(4, fields(file).getUint32(4) + result.length - file.length);
  return result;
}
