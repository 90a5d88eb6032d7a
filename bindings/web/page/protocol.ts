// What the page and the engine say to each other. engine/lib.rs is the other side, and generated.ts has its types.

import type * as engine from "./generated";
import type {
  Board,
  Facts,
  Failure,
  Form,
  Hit,
  Look,
  Notice,
  RecordSheet,
  Report,
  Review,
  Sheet,
  Translated,
  Verdict,
} from "./generated";

export type * from "./generated";

export type Bytes = Uint8Array<ArrayBuffer>;
export type Rgb = [number, number, number];
export type Rule = Form & Pick<engine.AssetRule, "path" | "name"> & { guessed?: boolean };

/** rnc.toml. The page passes on the keys that it has no control for. */
export type Decisions = Partial<Omit<engine.Decisions, "asset">> & { asset?: Rule[] };
export type Overview = Omit<engine.Overview, "decisions"> & { decisions: Decisions };

/** A notice or a failure. */
export type Remark = Pick<Notice, "place" | "text" | "cures"> & Partial<Notice & Failure>;

/** An offset counts in `file`. */
export type Found = engine.Found & { file: string; failure: string | null };

export interface Leniency {
  nearest?: boolean;
  new_palette?: boolean;
}

/** The file that is the game, or null for a folder. */
type OfGame = { image: string | null; format?: string };
type OfBuild = OfGame & { level: string };
type OfAssets = { forms: Record<string, Form>; letters: Record<string, string> };

/** Each job's arguments and result. A job that gives a name has made a file to save. */
export interface Jobs {
  choices: [object, { levels: string[]; machines: [string, string][]; code_pages: string[] }];
  sample: [object, null];
  roles: [object, Record<string, "mod" | "patch">];
  scan: [OfGame, { found: Found[]; report: Report }];
  open: [OfGame & { decisions: string | null }, Overview];
  status: [OfBuild, Verdict];
  build: [OfBuild & { name: string; output: string }, string];
  play: [OfGame & { name: string; winners: string[] }, { name: string; report: Report }];
  facts: [object, Facts];
  pack: [{ level: string; method: number; target: string; favor_speed: boolean }, string[]];
  toToml: [{ decisions: Decisions }, string];
  fromToml: [{ text: string }, Decisions];
  forms: [OfGame, Look];
  view: [OfAssets & { path: string; is_small: boolean }, Sheet];
  strings: [OfAssets & { path: string }, Translated[]];
  board: [OfAssets & { path: string }, Board];
  sheets: [OfAssets & { path: string }, RecordSheet[]];
  cell: [OfAssets & { path: string; cell?: number[]; typed?: string }, null];
  letters: [OfAssets & { path: string }, string[]];
  parts: [OfAssets & { paths: string[] }, null];
  needs: [{ forms: Record<string, Form> }, string[]];
  tied: [OfAssets & { paths: string[] }, string[]];
  revert: [OfAssets & { paths: string[]; brought: Record<string, string[]> }, null];
  export: [OfAssets & { paths: string[]; sprite?: string }, string];
  review: [OfAssets & Leniency & { selected: string | null }, Review];
  search: [OfAssets & { sought: string; is_hex: boolean }, Record<string, Hit[]>];
}

/** The files that a job can read: the game, an extract folder, the unedited payloads, and what was dropped. */
export type Stores = Partial<Record<"game" | "work" | "shipped" | "given", Map<string, Blob | Bytes>>>;

export interface Order {
  module: WebAssembly.Module;
  request: string;
  stores: Stores;
}

export type Reply = { reply: string; files: Map<string, Bytes> };
export type Message = { share: number } | Reply | { crash: string };
