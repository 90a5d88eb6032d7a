// A user's work on a game, as one value that is never changed. The page shows it, keeps it and builds it.

import { count, same } from "./dom";
import { ask, now, type Watch } from "./engine";
import type { Intake } from "./intake";
import type { Bytes, Decisions, Look, Overview } from "./protocol";
import * as storage from "./storage";

const MANIFEST = "rnc-manifest.json";
const ORIGINALS = "originals/";
const MOST_NAMED = 8;

/** Files by their paths in an extract folder. */
export type Edits = Map<string, Bytes>;

/** A game as the engine has read it. Some decisions change that, such as the names of assets. */
export interface Reading {
  overview: Overview;
  manifest: Bytes;
  shipped: Edits;
  assetPaths: Set<string>;
  /** The mod that was opened last, which may say how the game is read. */
  mod?: Bytes;
  /** What the assets hold, by the decisions that this depends on. */
  looks: Map<string, Look>;
}

/** The other assets that the edit of each asset has changed too, such as its palette. */
export type Brought = Record<string, string[]>;

export interface Work {
  reading: Reading;
  /** Edited payloads, and the files that a mod has added. */
  edits: Edits;
  brought: Brought;
  /** Typing that cannot be taken yet. A key is an asset's path or `rnc.toml`, and a string or a cell adds a line with its place. */
  drafts: Map<string, string>;
  decisions: Decisions;
  level: string;
}

export const tomlOf = (decisions: Decisions) => now("toToml", { decisions }).value;

export const lookKey = ({ asset, letters, "code-page": page }: Decisions) =>
  JSON.stringify([asset, letters, page]);

/** Where an extract folder has the edit of an asset, or of a file that holds streams. */
export function editPath({ assetPaths, overview }: Reading, path: string): string {
  return assetPaths.has(path) ? path : path + overview.edited_ending;
}

/** Reads a game by these decisions. The edits are those of the mod. */
export async function read(
  { image, format, files: game }: Intake,
  decisions: string | null,
  mod: Bytes | undefined,
  watch: Watch,
): Promise<Work> {
  const given = new Map(mod ? [["mod", mod]] : []);
  const { value, files } = await ask("open", { image, format, decisions }, { game, given }, watch);
  const assetPaths = new Set(value.assets.map((asset) => asset.path));
  const shipped: Edits = new Map();
  const edits: Edits = new Map();
  for (const [path, bytes] of files) {
    if (path.startsWith(ORIGINALS)) shipped.set(path.slice(ORIGINALS.length), bytes);
    else if (assetPaths.has(path) && !files.has(ORIGINALS + path)) shipped.set(path, bytes);
    else if (path !== MANIFEST) edits.set(path, bytes);
  }
  const manifest = files.get(MANIFEST) as Bytes;
  const reading = { overview: value, manifest, shipped, assetPaths, mod, looks: new Map() };
  return { reading, edits, brought: {}, drafts: new Map(), decisions: value.decisions, level: "normal" };
}

/** The edits of `work` under the paths of another reading, in which an asset may have another name. */
export function carried({ reading: old, edits }: Work, reading: Reading): Edits {
  const heirOf = (path: string) => {
    const asset = old.overview.assets.find((it) => it.path === path);
    if (!asset || reading.assetPaths.has(path)) return path;
    const heir = reading.overview.assets.find(
      (it) =>
        it.file === asset.file &&
        it.offset === asset.offset &&
        same(reading.shipped.get(it.path), old.shipped.get(path)),
    );
    if (!heir) throw new Error(`These settings would lose your edit of ${nameOf(path)}. Revert it first.`);
    return heir.path;
  };
  return new Map([...edits].map(([path, bytes]) => [heirOf(path), bytes]));
}

export const nameOf = (path: string) => path.replace(/^files\//, "");

/** An extract folder that has only these edits. */
export function folderOf({ reading, decisions, edits }: Work): Edits {
  const toml = new TextEncoder().encode(tomlOf(decisions));
  return new Map([...edits, [MANIFEST, reading.manifest], [storage.DECISIONS, toml]]);
}

/** Lists the first few of some paths. */
export function listed(paths: string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${count(paths.length - MOST_NAMED, "other")}` : "";
  return paths.slice(0, MOST_NAMED).map(nameOf).join(", ") + more;
}

/** The keys that two maps have with other values, or that only one has. */
export function differences<T extends Bytes | string>(a: Map<string, T>, b: Map<string, T>): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => !same(a.get(key), b.get(key)));
}
