// What the page and the engine say to each other. engine/lib.rs and engine/replies.rs are the other side.

export type Bytes = Uint8Array<ArrayBuffer>;

/** A stream or a plain file. An offset counts in `file`. */
interface Place {
  file: string;
  offset: number | null;
  streamBytes: number | null;
  bytes: number;
  padding: number;
  kind: string | null;
}

export interface Found extends Place {
  path: string | null;
  offset: number;
  failure: string | null;
}

export interface Asset extends Place {
  path: string;
  room: number | null;
  canMove: boolean;
}

export interface Size {
  bytes: number;
  room: number | null;
}

export interface Notice {
  place: string;
  text: string;
  isWarning: boolean;
  cure: "fixChecksum" | "keepLength" | null;
}

export interface Report {
  changes: { text: string; packed?: Size & { name: string } }[];
  notices: Notice[];
  media: string[];
  indexes: string[];
  files: string[];
}

export interface Failure {
  place: string;
  text: string;
  overflow: Size | null;
}

export interface Facts {
  format: string;
  method: number;
  key: number | null;
  leeway: number | null;
  chunks: number;
  farthestDistance: number;
  loadSeconds: number | null;
  hazards: { text: string; targets: string[] }[];
}

export interface Settings {
  level: string;
  target: string;
  favorSpeed: boolean;
  usePadding: boolean;
  keepLength: boolean;
  relocate: boolean;
  fixChecksum: boolean;
  free: { start: number; end: number }[];
  expand: number | null;
}

/** The file that is the game, or null for a folder. */
type OfGame = { image: string | null };

/** Each job's arguments and result. */
export interface Jobs {
  choices: [object, { levels: string[]; targets: string[]; manifest: string }];
  sample: [object, null];
  scan: [OfGame, { found: Found[]; report: Report }];
  extract: [OfGame & { byName: boolean }, Report];
  assets: [object, Asset[]];
  build: [OfGame & { settings: Settings; output: string | null }, Report];
  zip: [object, null];
  unzip: [object, null];
  facts: [object, Facts];
  pack: [{ level: string; method: number; target: string; favorSpeed: boolean }, string[]];
}

export interface Stores {
  game?: Map<string, Blob>;
  work?: Map<string, Bytes>;
}

export interface Order {
  module: WebAssembly.Module;
  request: string;
  stores: Stores;
}

export type Message = { share: number } | { reply: string; files: Map<string, Bytes> } | { crash: string };
