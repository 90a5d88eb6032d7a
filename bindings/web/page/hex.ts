// A payload as hex.

import { byId, el, hex, input } from "./dom";
import type { Bytes, Hit } from "./protocol";
import { MOST_PIXELS, VirtualGrid } from "./virtual";

const LINE_BYTES = 16;
const LINE_HEIGHT = 20;

/** A longer payload is shown in parts of this length. */
const PART = 2 ** Math.floor(Math.log2((MOST_PIXELS / LINE_HEIGHT) * LINE_BYTES));

const dump = new VirtualGrid(byId("hex"));

/** Shows the part that has `offset`. `letters` has the text of each byte. */
export function showHex(
  [bytes, letters]: [Bytes, string[]],
  hits: Pick<Hit, "start" | "end">[],
  offset = hits[0]?.start ?? 0,
): void {
  const start = offset - (offset % PART);
  const end = Math.min(bytes.length, start + PART);
  const render = (line: number) => {
    const at = start + line * LINE_BYTES;
    const row = [...bytes.subarray(at, at + LINE_BYTES)];
    const near = hits.filter((hit) => hit.start < at + LINE_BYTES && hit.end > at);
    const digits = row.map((byte, column) => {
      const isHit = near.some((hit) => at + column >= hit.start && at + column < hit.end);
      return isHit ? el("mark", "", `${hex(byte, 2)} `) : `${hex(byte, 2)} `;
    });
    const text = row.map((byte) => (/^[^\p{C}]$/u.test(letters[byte]) ? letters[byte] : "·")).join("");
    return el(
      "div",
      "",
      el("span", "faint", `${hex(at, 6)}  `),
      ...digits,
      "   ".repeat(LINE_BYTES - row.length),
      el("span", "faint", ` ${text}`),
    );
  };
  byId("hex-part").textContent =
    end - start < bytes.length ? `This is the part from 0x${hex(start)} to 0x${hex(end)}.` : "";
  byId("hex").scrollTop = 0;
  dump.show({ count: Math.ceil((end - start) / LINE_BYTES), height: LINE_HEIGHT, render });
  dump.reveal(Math.floor((offset - start) / LINE_BYTES));
  input("offset").oninput = () => {
    const at = Number(`0x${input("offset").value.replace(/^(0x|\$)/i, "")}`);
    if (at < bytes.length) showHex([bytes, letters], [{ start: at, end: at + 1 }]);
    else if (input("offset").value)
      byId("hex-part").textContent = `Give hex digits, from 0 to ${hex(bytes.length - 1)}.`;
  };
}
