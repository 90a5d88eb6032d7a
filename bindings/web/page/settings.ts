// The form of the build's settings.

import { byId, input, offer, select } from "./dom";
import { choices } from "./engine";
import type { Settings } from "./protocol";

type Switch = "favorSpeed" | "usePadding" | "keepLength" | "relocate" | "fixChecksum";

const LARGEST_OFFSET = 2 ** 32 - 1;

export const form = byId<HTMLFormElement>("settings");

choices.then(({ levels, targets }) => {
  const named = (names: string[]) => names.map((name): [string, string] => [name, name]);
  for (const prefix of ["", "pack-"]) {
    offer(select(`${prefix}level`), named(levels), "normal");
    offer(select(`${prefix}target`), [["", "Any: only warn"], ...named(targets)]);
    // `reset` goes back to the default, not to the first choice.
    select(`${prefix}level`).selectedOptions[0].defaultSelected = true;
  }
});

function freeRanges(text: string): Settings["free"] {
  return (text.match(/[^,]*[^,\s][^,]*/g) ?? []).map((range) => {
    const [start, end, extra] = range.split("-").map((part) => (part.trim() ? Number(part) : Number.NaN));
    if (extra === undefined && [start, end].every(Number.isInteger) && start < end && end <= LARGEST_OFFSET) {
      return { start, end };
    }
    throw new Error(`"${range.trim()}" is not a range of free space. Write it as 0x1F0000-0x200000.`);
  });
}

export function readSettings(): Settings {
  const relocate = input("relocate").checked;
  byId<HTMLFieldSetElement>("granted").disabled = !relocate;
  return {
    level: select("level").value,
    target: select("target").value,
    favorSpeed: input("favorSpeed").checked,
    usePadding: input("usePadding").checked,
    keepLength: input("keepLength").checked && !relocate,
    fixChecksum: input("fixChecksum").checked,
    relocate,
    free: relocate ? freeRanges(input("free").value) : [],
    expand: (relocate && Number(select("expand").value)) || null,
  };
}

export function resetSettings(isImage: boolean): void {
  form.reset();
  for (const part of form.querySelectorAll<HTMLElement>(".image-only")) part.hidden = !isImage;
}

export function turnOn(name: Switch): void {
  input(name).checked = true;
  input(name).dispatchEvent(new Event("change", { bubbles: true }));
}

export function openBuild(focus = "target"): void {
  byId<HTMLDialogElement>("build").showModal();
  byId(focus).focus();
}

/** The flags that make `rnc build` do the same. */
export function flags({ level, target, free, expand, fixChecksum, ...switches }: Settings): string[] {
  const dashed = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return [
    ...(level === "normal" ? [] : [`--level ${level}`]),
    ...(target ? [`--target ${target}`] : []),
    ...Object.entries(switches).flatMap(([name, isOn]) => (isOn ? dashed(name) : [])),
    ...free.map(({ start, end }) => `--free 0x${start.toString(16)}-0x${end.toString(16)}`),
    ...(expand ? [`--expand ${expand}`] : []),
    ...(fixChecksum ? ["--fix-checksum auto"] : []),
  ];
}

// A stream cannot both keep its length and give room to its neighbours.
input("relocate").onchange = () => (input("keepLength").checked &&= !input("relocate").checked);
input("keepLength").onchange = () => (input("relocate").checked &&= !input("keepLength").checked);
form.onsubmit = (event) => event.preventDefault();
