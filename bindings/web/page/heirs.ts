// Finds the assets that some kept work changes in a game that may have come in another form, or under another name.

import type { Overview } from "./protocol";
import { DECISIONS } from "./storage";
import { nameOf, type Work } from "./work";

/** The hashes of assets, by their paths. */
export type Hashes = Record<string, string>;

/** What follows the path of a payload in that of its edit, of a part of it, or of a draft in it. */
const INSIDE = /(\.parts\/|\n).*$/s;

function wholeOf(path: string, { edited_ending }: Overview, hashes: Hashes): string | undefined {
  const outer = path.replace(INSIDE, "");
  const wholes = [path, outer, outer.slice(0, -edited_ending.length)];
  return wholes.slice(0, outer.endsWith(edited_ending) ? 3 : 2).find((it) => Object.hasOwn(hashes, it));
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Object.values(value ?? {}).flatMap(textsIn);
}

/** `value` with each text in it changed. */
function withTexts<T>(value: T, change: (text: string) => string): T {
  return value && JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "string" ? change(it) : it));
}

/** The assets that a work has edits, drafts or rules of. */
export function assetsOf({ reading: { overview }, edits, drafts, decisions }: Work): Hashes {
  const inRules = textsIn(decisions.asset).map((text) => `files/${nameOf(text)}`);
  const paths = [...edits.keys(), ...drafts.keys(), ...inRules];
  const wholes = paths.flatMap((path) => wholeOf(path, overview, overview.hashes) ?? []);
  return Object.fromEntries(wholes.map((path) => [path, overview.hashes[path]]));
}

/** The asset that has the bytes of an old one. Of equal ones, it is the one whose path ends most alike. */
export function heirOf(path: string, old: Hashes, { hashes }: Overview): string | undefined {
  if (hashes[path] === old[path]) return path;
  const parts = (it: string) => it.toLowerCase().split("/").reverse();
  const likeness = (other: string) => [...parts(other), ""].findIndex((it, nth) => it !== parts(path)[nth]);
  const equal = Object.keys(hashes).filter((other) => hashes[other] === old[path]);
  const [best, next] = equal.sort((a, b) => likeness(b) - likeness(a));
  return next && likeness(next) === likeness(best) ? undefined : best;
}

/** Gives the path in today's game of anything that had one among `old`. */
export function renamer(old: Hashes, overview: Overview): (path: string) => string {
  return (path) => {
    const whole = path === DECISIONS ? undefined : wholeOf(path, overview, old);
    return whole ? (heirOf(whole, old, overview) ?? whole) + path.slice(whole.length) : path;
  };
}

export function renamedRules<T>(rules: T, rename: (path: string) => string): T {
  return withTexts(rules, (text) => {
    const path = `files/${nameOf(text)}`;
    return rename(path) === path ? text : nameOf(rename(path));
  });
}
