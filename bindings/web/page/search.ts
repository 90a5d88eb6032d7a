// Finds text or bytes in payloads.

import type { Watch } from "./engine";
import type { Item } from "./game";
import type { Bytes } from "./protocol";

/** For each byte, the two values that it may have. */
export type Needle = [number, number][];

const SLICE_MS = 12;

export function textNeedle(text: string): Needle {
  return [...text].map((letter) => [letter.toLowerCase().charCodeAt(0), letter.toUpperCase().charCodeAt(0)]);
}

export function bytesNeedle(text: string): Needle {
  const digits = text.replace(/0x|[\s,$]/gi, "");
  if (!/^([0-9a-f]{2})+$/i.test(digits)) throw new Error("Give bytes as pairs of hex digits, such as 4e 75.");
  return (digits.match(/../g) ?? []).map((pair) => [Number.parseInt(pair, 16), Number.parseInt(pair, 16)]);
}

function find(bytes: Bytes, needle: Needle): number {
  const [[one, other]] = needle;
  for (let at = 0; at + needle.length <= bytes.length; at++) {
    if (bytes[at] !== one && bytes[at] !== other) continue;
    let matched = 1;
    while (matched < needle.length && needle[matched].includes(bytes[at + matched])) matched++;
    if (matched === needle.length) return at;
  }
  return -1;
}

/** Where each payload first has the needle. It pauses often, so that the page keeps answering. */
export async function search(items: Item[], needle: Needle, watch: Watch): Promise<Map<Item, number>> {
  const hits = new Map<Item, number>();
  let pauseAt = performance.now() + SLICE_MS;
  for (const [index, item] of items.entries()) {
    const at = find(item.versions.at(-1) ?? new Uint8Array(), needle);
    if (at >= 0) hits.set(item, at);
    if (performance.now() < pauseAt) continue;
    watch.progress(index / items.length);
    await new Promise((resume) => setTimeout(resume));
    watch.signal.throwIfAborted();
    pauseAt = performance.now() + SLICE_MS;
  }
  return hits;
}
