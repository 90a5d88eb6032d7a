// A history as the records that the browser keeps, and back.

import { now, type Watch } from "./engine";
import { type Hashes, renamedRules, renamer } from "./heirs";
import { History, type Step } from "./history";
import type { Intake } from "./intake";
import type { Bytes, Decisions } from "./protocol";
import { BROUGHT, DECISIONS, DRAFT, HISTORY, type Kept, LEVEL, MOD } from "./storage";
import { type Reading, read, tomlOf, type Work } from "./work";

/** The browser keeps so many steps on each side of the present one, and so many bytes that only those have. */
const MOST_STEPS = 100;
const MOST_BYTES = 64 << 20;

/** A step as it is stored. In place of some bytes, it has the name of their record in a list. */
interface Stored {
  field?: string;
  records: [string, string | [string]][];
}

/** Steps and bytes never change, so each is written once, under a name of its own. */
const names = new WeakMap<object, string>();
const stored = new WeakMap<Step<Work>, Kept>();
let named = 0;

function nameFor(value: object): string {
  if (!names.has(value)) names.set(value, `${HISTORY}/${performance.timeOrigin}-${named++}`);
  return names.get(value) as string;
}

function recordsOf({ reading, edits, brought, drafts, decisions, level }: Work): Kept {
  const records: Kept = new Map(edits);
  records.set(DECISIONS, tomlOf(decisions)).set(LEVEL, level);
  for (const [key, text] of drafts) records.set(DRAFT + key, text);
  for (const [path, others] of Object.entries(brought)) {
    if (others.length > 0) records.set(BROUGHT + path, JSON.stringify(others));
  }
  return reading.mod ? records.set(MOD, reading.mod) : records;
}

function recordsOfStep(step: Step<Work>): Kept {
  const known = stored.get(step);
  if (known) return known;
  const kept: Kept = new Map();
  const records = [...recordsOf(step.state)].map(([name, value]): Stored["records"][0] => {
    if (typeof value === "string") return [name, value];
    kept.set(nameFor(value), value);
    return [name, [nameFor(value)]];
  });
  stored.set(step, kept.set(nameFor(step), JSON.stringify({ field: step.field, records })));
  return kept;
}

/** The steps around the present one that are within the limits, the nearest first. */
export function keptSteps({ steps, at }: History<Work>): Step<Work>[] {
  const near = steps.map((step, nth) => ({ step, distance: Math.abs(nth - at) }));
  const seen = new Set(steps[at].state.edits.values());
  const kept = [];
  let bytes = 0;
  for (const { step, distance } of near.sort((a, b) => a.distance - b.distance)) {
    for (const edit of step.state.edits.values()) {
      if (!seen.has(edit)) bytes += edit.length;
      seen.add(edit);
    }
    if (distance > MOST_STEPS || bytes > MOST_BYTES) break;
    kept.push(step);
  }
  return kept;
}

export function recordsOfHistory(history: History<Work>): Kept {
  const kept = new Set(keptSteps(history));
  const steps = history.steps.filter((step) => kept.has(step));
  const list = { steps: steps.map(nameFor), at: steps.indexOf(history.steps[history.at]) };
  const records = new Map([...recordsOf(history.present), ...steps.flatMap((it) => [...recordsOfStep(it)])]);
  return records.set(HISTORY, JSON.stringify(list));
}

/** All that a game's reading depends on. */
const readingKey = ({ asset = [], profile, ...others }: Decisions) =>
  JSON.stringify([asset.filter((rule) => rule.name), profile ?? null, "stream" in others && others.stream]);

/** The history that some records hold. `first` is the game as it was opened, and `old` has the assets that they mean. */
export async function historyOf(
  source: Intake,
  kept: Kept,
  old: Hashes,
  first: Work,
  watch: Watch,
): Promise<History<Work>> {
  const readings = [{ key: readingKey(first.decisions), reading: first.reading }];
  const readingFor = async (decisions: Decisions, mod?: Bytes): Promise<Reading> => {
    const key = readingKey(decisions);
    const known = readings.find((it) => it.key === key && it.reading.mod?.length === mod?.length);
    const reading = known?.reading ?? (await read(source, tomlOf(decisions), mod, watch)).reading;
    readings.push({ key, reading });
    return reading;
  };
  const stepOf = async (records: Kept, field?: string): Promise<Step<Work>> => {
    const text = records.get(DECISIONS) as string | undefined;
    const decisions = text ? now("fromToml", { text }).value : { ...first.decisions };
    decisions.asset = renamedRules(decisions.asset, renamer(old, first.reading.overview));
    const reading = await readingFor(decisions, records.get(MOD) as Bytes | undefined);
    const rename = renamer(old, reading.overview);
    const under = <T>(start: string, kept = ""): [string, T][] =>
      [...records].flatMap(([name, value]) =>
        name.startsWith(start) ? [[rename(kept + name.slice(start.length)), value as T]] : [],
      );
    const brought = under<string>(BROUGHT).map(([path, others]) => [path, JSON.parse(others).map(rename)]);
    const state = {
      reading,
      decisions,
      edits: new Map(under<Bytes>("files/", "files/")),
      drafts: new Map(under<string>(DRAFT)),
      brought: Object.fromEntries(brought),
      level: (records.get(LEVEL) as string | undefined) ?? first.level,
    };
    return { state, field: field && rename(field) };
  };

  const list: { steps: string[]; at: number } = JSON.parse(
    (kept.get(HISTORY) as string) ?? '{"steps":[""],"at":0}',
  );
  const steps = [];
  for (const [nth, name] of list.steps.entries()) {
    const { field, records = [] }: Stored = JSON.parse((kept.get(name) as string) ?? "{}");
    const own = records.map(([name, it]) => [name, typeof it === "string" ? it : kept.get(it[0])]);
    steps.push(await stepOf(nth === list.at ? kept : new Map(own as [string, Bytes | string][]), field));
  }
  return new History(steps, list.at);
}
