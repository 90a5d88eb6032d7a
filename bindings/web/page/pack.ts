// The screen for a file that has no stream: it can be packed.

import { byId, count, el, fill, input, save, select, sentence } from "./dom";
import { alone, ask } from "./engine";
import type { Bytes } from "./protocol";
import { attempt, tell } from "./status";

const form = byId<HTMLFormElement>("pack-form");
const download = byId<HTMLButtonElement>("pack-download");

function showResult(name: string, stream: Bytes | undefined, ...lines: HTMLElement[]): void {
  fill(byId("pack-result"), ...lines);
  download.hidden = !stream;
  download.onclick = () => stream && save(`${name}.rnc`, stream);
}

/** `remarks` say what the search for streams met. */
export function openPacker(name: string, file: Blob, remarks: string[]): void {
  byId("pack-name").textContent = name;
  byId("pack-about").textContent = `It has ${count(file.size, "byte")}, and no RNC stream. You can pack it.`;
  showResult(name, undefined, ...remarks.map((remark) => el("p", "callout warning", remark)));
  let packing = new AbortController();
  form.onchange = () => {
    packing.abort();
    showResult(name, undefined);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    tell("");
    const [level, target] = [select("pack-level").value, select("pack-target").value];
    const args = {
      level,
      target,
      method: Number(select("pack-method").value),
      favor_speed: input("pack-speed").checked,
    };
    packing.abort();
    packing = new AbortController();
    const packed = await attempt("Packing", (watch) => ask("pack", args, alone(file), watch), packing);
    if (!packed) return;
    const share = file.size ? `, which is ${((100 * packed.download.length) / file.size).toFixed(1)}%` : "";
    const size = el("p", "callout good", `It packs to ${count(packed.download.length, "byte")}${share}.`);
    showResult(
      name,
      packed.download,
      size,
      ...packed.value.map((note) => el("p", "callout warning", sentence(note))),
    );
  };
}
