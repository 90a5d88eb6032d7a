// A payload as text and as hex.

import { byId, el, fill, hex, number } from "./dom";
import type { Bytes } from "./protocol";
import { MOST_PIXELS, VirtualGrid } from "./virtual";

/** The bytes that a search found. */
export type Hit = { start: number; end: number };

const TEXT_BYTES = 100_000;
const LINE_BYTES = 16;
const LINE_HEIGHT = 20;

const dump = new VirtualGrid(byId("hex"));

/** One letter for each byte. */
function letters(bytes: Bytes, unprintable: RegExp): string {
  return new TextDecoder("latin1").decode(bytes).replace(unprintable, "·");
}

/** The part of at most `most` bytes that is shown, which takes in the hit. */
function part(bytes: Bytes, most: number, hit?: Hit): Hit {
  const start = hit && hit.end > most ? hit.start - (hit.start % LINE_BYTES) : 0;
  const end = Math.min(bytes.length, start + most);
  const note = `Only bytes ${number(start)} to ${number(end)} are shown. Save the payload to see them all.`;
  byId("partial").textContent = end - start < bytes.length ? note : "";
  return { start, end };
}

export function showText(bytes: Bytes, hit?: Hit): void {
  const { start, end } = part(bytes, TEXT_BYTES, hit);
  const text = (from: number, to: number) => letters(bytes.subarray(from, to), /[^\P{Cc}\t\r\n]/gu);
  const mark = hit && el("mark", "", text(hit.start, hit.end));
  fill(byId("text"), text(start, hit?.start ?? end), mark, hit && text(hit.end, end));
  byId("text").scrollTop = 0;
  mark?.scrollIntoView({ block: "nearest" });
}

export function showHex(bytes: Bytes, hit?: Hit): void {
  const { start, end } = part(bytes, (MOST_PIXELS / LINE_HEIGHT) * LINE_BYTES, hit);
  const render = (line: number) => {
    const at = start + line * LINE_BYTES;
    const row = bytes.subarray(at, at + LINE_BYTES);
    const digits = [...row].map((byte, column) => {
      const isHit = hit && at + column >= hit.start && at + column < hit.end;
      return isHit ? el("mark", "", `${hex(byte, 2)} `) : `${hex(byte, 2)} `;
    });
    const gap = "   ".repeat(LINE_BYTES - row.length);
    const address = el("span", "faint", `${hex(at, 6)}  `);
    return el("div", "", address, ...digits, gap, el("span", "faint", ` ${letters(row, /[^ -~]/g)}`));
  };
  byId("hex").scrollTop = 0;
  dump.show({ count: Math.ceil((end - start) / LINE_BYTES), height: LINE_HEIGHT, render });
  if (hit) dump.reveal(Math.floor((hit.start - start) / LINE_BYTES));
}
