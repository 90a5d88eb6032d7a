// What the page and the engine say to each other. engine/lib.rs is the other side.

export type Bytes = Uint8Array<ArrayBuffer>;
export type Rgb = [number, number, number];
export type Kind = "picture" | "sprites" | "palette" | "sound" | "text" | "strings" | "bytes";

/** The name of an asset, a list of colours, or a place in other data. */
export type Palette = string | string[] | object;

/** How a payload is read: the keys of an `[[asset]]` in rnc.toml. */
export interface Form {
  kind?: Kind;
  layout?: string;
  width?: number;
  height?: number;
  depth?: number;
  tile?: [number, number];
  mask?: string;
  skip?: number;
  palette?: Palette;
  index?: string;
  colours?: string;
  rate?: number;
  signed?: boolean;
  "code-page"?: string;
}

export type Rule = Form & { path: string | string[]; name?: string; guessed?: boolean };

/** rnc.toml. The page passes on the keys that it has no control for. */
export interface Decisions {
  target?: string | null;
  checksum?: string | null;
  "code-page"?: string | null;
  relocate?: boolean;
  "use-padding"?: boolean;
  "keep-length"?: boolean;
  "favor-speed"?: boolean;
  unpacked?: boolean;
  expand?: number | null;
  free?: [number, number][];
  mod?: { title?: string | null; author?: string | null; version?: string | null } | null;
  asset?: Rule[];
  letters?: Record<string, string>;
}

/** A stream or a plain file. An offset counts in `file`. */
interface Place {
  file: string;
  offset: number | null;
  stream_bytes: number | null;
  payload_bytes: number | null;
  padding: number;
}

export interface Found extends Place {
  path: string | null;
  offset: number;
  status: string;
  failure: string | null;
}

export interface Asset extends Place {
  path: string;
  room: number | null;
  can_move: boolean;
}

/** What the assets and their parts hold, by their paths. */
export interface Look {
  forms: Record<string, Form>;
  /** The likely palettes of each grey picture. */
  offers: Record<string, { rule: Palette; colours: string[] }[]>;
  guesses: Rule[];
  /** Those that screenshots give. */
  rules: Rule[];
}

export type Cure =
  | "usePadding"
  | "relocate"
  | "free"
  | "expand"
  | "unpacked"
  | "keepLength"
  | "fixChecksum"
  | "confirm"
  | "nearest"
  | "newPalette"
  | "room"
  | "moves"
  | "codePage";

/** A number that may point at a stream. Each answer is some lines for rnc.toml. */
export interface Question {
  text: string;
  /** The bytes in front of it, its own and those behind it. */
  bytes: [string, string, string];
  confirm: string;
  reject: string;
}

export interface Remark {
  place: string;
  text: string;
  cures: Cure[];
  kind?: string | null;
  is_warning?: boolean;
  concerns_players?: boolean;
  missing_bytes?: number | null;
  questions?: Question[];
  /** Lines for rnc.toml that would dismiss it. */
  tables?: string | null;
  /** Two mods that change the same asset. */
  mods?: string[] | null;
}

export interface Report {
  changes: { text: string }[];
  notices: Remark[];
  media: string[];
  indexes: string[];
  files: string[];
}

export interface Overview {
  report: Report;
  assets: Asset[];
  hash: string;
  decisions: Decisions;
  /** What holds where the decisions are silent. */
  target: string | null;
  code_page: string | null;
  letters: Record<string, string>;
  has_checksum: boolean;
  /** The length of a ROM or a disk, outside any zip. */
  image_bytes: number | null;
  /** What follows the path of a file with streams in that of its edit. */
  edited_ending: string;
}

export interface Line {
  asset: string;
  stream_bytes: number | null;
  room: number | null;
}

export interface Verdict {
  lines: Line[];
  report: Report | null;
  failures: Remark[];
}

export interface Facts {
  format: string;
  method: number;
  key: number | null;
  leeway: number | null;
  chunks: number;
  farthest_distance: number;
  load_seconds: number | null;
  hazards: { problem: string; targets: string[] }[];
}

/** What dropped files would do to one asset. The payloads of `changes` come as files. */
export interface Offer {
  asset: string;
  files: string[];
  /** The file has no asset's name, and is only meant for the selected one. */
  is_guess: boolean;
  changes: string[];
  remarks: string[];
  failure: Remark | null;
}

export interface Leniency {
  nearest?: boolean;
  new_palette?: boolean;
}

/** Where a sprite lies on its sheet. */
export interface Cell {
  suffix: string;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Translated {
  place: string;
  original: string;
  translation: string;
  bytes: number;
  room: number | null;
}

export interface Hit {
  start: number;
  end: number;
  /** The text before it, of it and behind it. */
  text: [string, string, string];
}

/** The file that is the game, or null for a folder. */
type OfGame = { image: string | null; format?: string };
type OfBuild = OfGame & { level: string };
type OfAssets = { forms: Record<string, Form>; letters: Record<string, string> };
type Sheet = { width: number; height: number; colours: Rgb[]; sprites: Cell[] };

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
  forms: [OfGame, Look & { report: Report }];
  view: [OfAssets & { path: string; is_small: boolean }, Sheet];
  strings: [OfAssets & { path: string }, Translated[]];
  parts: [OfAssets & { paths: string[] }, null];
  export: [OfAssets & { paths: string[]; sprite?: string }, string];
  review: [OfAssets & Leniency & { selected: string | null }, { offers: Offer[]; others: string[] }];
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
