// The form of the build's settings, which shows a game's decisions and changes them.

import { byId, hex, input, offer, select } from "./dom";
import { choices } from "./engine";
import type { Game } from "./game";
import { useSettings } from "./mods";
import type { Decisions } from "./protocol";
import { tell } from "./status";
import { DECISIONS } from "./storage";

const SWITCHES = ["favor-speed", "use-padding", "keep-length", "relocate", "unpacked"] as const;
const ABOUT = ["title", "author", "version"] as const;

const form = byId<HTMLFormElement>("settings");
const toml = byId<HTMLTextAreaElement>("toml");

choices.then(({ levels, machines }) => {
  for (const prefix of ["", "pack-"]) {
    offer(
      select(`${prefix}level`),
      levels.map((name) => [name, name]),
      "normal",
    );
    offer(select(`${prefix}target`), [["", "Any: only warn"], ...machines]);
  }
});

function freeRanges(text: string): [number, number][] {
  return (text.match(/[^,]*[^,\s][^,]*/g) ?? []).map((range) => {
    const [start, end, extra] = range.split("-").map((part) => (part.trim() ? Number(part) : Number.NaN));
    if (extra === undefined && [start, end].every(Number.isInteger) && start < end && end < 2 ** 32)
      return [start, end];
    throw new Error(`"${range.trim()}" is not a range of free space. Write it as 0x1F0000-0x200000.`);
  });
}

/** What one control decides. */
function read(id: string): Decisions {
  const { checked, value } = input(id);
  const changes: Record<string, () => Decisions> = {
    target: () => ({ target: value || null }),
    checksum: () => ({ checksum: checked ? "auto" : null }),
    // A stream cannot both keep its length and give room to its neighbours.
    relocate: () => ({ relocate: checked, "keep-length": false }),
    "keep-length": () => ({ "keep-length": checked, relocate: false }),
    free: () => ({ free: freeRanges(value) }),
    expand: () => ({ expand: Number(value) || null }),
  };
  if (id.startsWith("mod-"))
    return { mod: Object.fromEntries(ABOUT.map((key) => [key, input(`mod-${key}`).value || null])) };
  return changes[id]?.() ?? { [id]: checked };
}

/** The length of a ROM as it was shipped. */
export const ownSize = ({ overview }: Game) => overview?.image_bytes ?? 1;

export function showSettings(game: Game): void {
  const { decisions, overview, source } = game;
  const set = (id: string, value: string) =>
    document.activeElement === byId(id) || Object.assign(byId(id), { value });
  for (const key of SWITCHES) input(key).checked = Boolean(decisions[key]);
  for (const key of ABOUT) set(`mod-${key}`, decisions.mod?.[key] ?? "");
  input("checksum").checked = Boolean(decisions.checksum);
  // What a profile says cannot be taken back, only replaced.
  select("target").options[0].disabled = Boolean(overview?.target);
  select("target").value = decisions.target ?? overview?.target ?? "";
  select("level").value = game.work.level;
  const sizes = Array.from({ length: 12 }, (_, power) => 2 ** (15 + power));
  const larger = [...new Set([...sizes, decisions.expand ?? 0])].filter((size) => size > ownSize(game));
  const name = (size: number) => (size < 2 ** 20 ? `${size / 1024} KiB` : `${size / 2 ** 20} MiB`);
  offer(
    select("expand"),
    [["0", "Its own size"], ...larger.map((size): [string, string] => [`${size}`, name(size)])],
    `${decisions.expand}`,
  );
  set("free", (decisions.free ?? []).map((range) => range.map((at) => `0x${hex(at)}`).join("-")).join(", "));
  set("toml", game.drafts.get(DECISIONS) ?? game.toml);
  byId("granted").hidden = source.image === null || !decisions.relocate;
  for (const part of form.querySelectorAll<HTMLElement>(".rom-only")) part.hidden = !overview?.has_checksum;
}

export function watchSettings(game: Game): void {
  // A field takes effect as it is typed in, so that leaving it changes nothing under the pointer.
  const take = ({ target, type }: Event) => {
    const { id } = target as HTMLElement;
    if (id === "toml") {
      if (type === "input") game.draft(DECISIONS, toml.value === game.toml ? undefined : toml.value);
      return;
    }
    try {
      const change = id === "level" ? undefined : read(id);
      const isTyped = (target as HTMLInputElement).type === "text";
      if (type === "input" && change) game.decide(change, isTyped ? id : undefined);
      else if (type === "input") game.step({ level: select("level").value });
      tell("");
    } catch (error) {
      if (type === "change") tell((error as Error).message, true);
    }
  };
  form.oninput = form.onchange = take;
  byId("take-toml").onclick = () => useSettings(game, toml.value);
  byId("drop-toml").onclick = () => {
    game.draft(DECISIONS);
    toml.value = game.toml;
  };
}

/** `lines` are offered behind the text of rnc.toml. */
export function openBuild(focus = "target", lines = ""): void {
  byId<HTMLDialogElement>("build").showModal();
  if (focus === "toml") byId<HTMLDetailsElement>("all-settings").open = true;
  toml.value += lines;
  byId(focus).focus();
}

form.onsubmit = (event) => event.preventDefault();
