// The open game: its assets, their edits, and what the last trial build said of them.

import { hex, same } from "./dom";
import { ask, choices, EngineError, type Watch } from "./engine";
import type { View } from "./picture/layouts";
import type { Asset, Bytes, Failure, Found, Report, Settings, Size } from "./protocol";

/** An asset, or a stream that cannot be unpacked. */
export interface Item extends Asset {
  name: string;
  failure: string | null;
  /** The original payload, and then each edit. It is empty until the game is unpacked. */
  versions: Bytes[];
  /** What the newest edit packs to. */
  packed?: Size;
  /** How the user last looked at it, and how its last PNG was saved. */
  view?: View;
  savedView?: View;
}

export function fileName({ name }: Item): string {
  return name.slice(name.lastIndexOf("/") + 1);
}

export function isEdited({ versions }: Item): boolean {
  return versions.length > 1 && !same(versions[0], versions[versions.length - 1]);
}

export function isAbout(item: Item, { place }: { place: string }): boolean {
  return place === item.path || place.endsWith(`: ${item.path}`);
}

export class Game extends EventTarget {
  items: Item[] = [];
  summary?: Report;
  settings?: Settings;
  /** Undefined while a trial build is due. */
  verdict?: { report?: Report; failures: Failure[] };
  hasUnsavedEdits = false;
  private manifest?: [string, Bytes];

  /** `image` is the file that is the game, or null for a folder. */
  constructor(
    readonly name: string,
    readonly files: Map<string, Blob>,
    readonly image: string | null,
  ) {
    super();
  }

  get isUnpacked(): boolean {
    return this.manifest !== undefined;
  }

  get edited(): Item[] {
    return this.items.filter(isEdited);
  }

  /** Lists the streams, which is several times quicker than to unpack them for editing. */
  async scan(watch: Watch): Promise<void> {
    const { value } = await ask("scan", { image: this.image }, { game: this.files }, watch);
    const name = ({ file, path, offset }: Found) =>
      [this.image ? null : file, path, `${hex(offset, 8)}.bin`].filter(Boolean).join("/");
    this.summary = value.report;
    this.items = value.found.map((found) => {
      return { ...found, name: name(found), path: "", room: null, canMove: false, versions: [] };
    });
  }

  async unpack(watch: Watch): Promise<void> {
    const { files, value } = await this.extract(true, watch);
    await this.adopt(files, files, watch);
    this.summary = value;
    this.announce("items");
  }

  /** Takes the manifest and the edits of a mod, once it is clear that the mod is for this game. */
  async openMod(mod: Map<string, Bytes>, settings: Settings, watch: Watch): Promise<void> {
    const name = (await choices).manifest;
    const manifest = mod.get(name);
    if (!manifest) throw new Error(`This zip is not a mod: it has no ${name}.`);
    const stores = { game: this.files, work: new Map([[name, manifest]]) };
    await ask("build", { image: this.image, settings, output: null }, stores, watch);

    let payloads = new Map(this.items.map((item) => [item.path, item.versions[0]]));
    const { value: assets } = await ask("assets", {}, stores, watch);
    // The command line names a disk's payloads by offset unless it is told otherwise.
    if (!assets.every(({ path }) => payloads.has(path))) payloads = (await this.extract(false, watch)).files;
    await this.adopt(mod, payloads, watch);
    for (const item of this.items) {
      const edit = mod.get(item.path);
      if (edit && !same(edit, item.versions[0])) item.versions.push(edit);
    }
    this.hasUnsavedEdits = false;
    this.announce("items");
    this.announce("edit");
  }

  /** Makes `payload` the newest version. Without one, it takes the last edit back. */
  edit(item: Item, payload?: Bytes): void {
    if (payload) item.versions.push(payload);
    else if (item.versions.length > 1) item.versions.pop();
    item.packed = undefined;
    this.hasUnsavedEdits = this.edited.length > 0;
    this.announce("edit");
  }

  /** The manifest and the edited files, which are all that a mod needs. */
  work(items = this.edited): Map<string, Bytes> {
    const edits = items.map(({ path, versions }): [string, Bytes] => [path, versions[versions.length - 1]]);
    return new Map(this.manifest ? [this.manifest, ...edits] : edits);
  }

  build(settings: Settings, output: string | null, watch: Watch, items = this.edited) {
    const stores = { game: this.files, work: this.work(items) };
    return ask("build", { image: this.image, settings, output }, stores, watch);
  }

  /** Builds without an output, to learn the sizes, the warnings and what does not fit. */
  async check(settings: Settings, watch: Watch): Promise<void> {
    this.settings = settings;
    this.verdict = undefined;
    this.announce("verdict");
    const verdict = await this.trial(settings, this.edited, watch);
    // A build that fails says nothing of the edits that do fit.
    const unmeasured = this.edited.filter(
      (item) => !item.packed && !verdict.failures.some((failure) => isAbout(item, failure)),
    );
    if (verdict.failures.length > 0 && unmeasured.length > 0) await this.trial(settings, unmeasured, watch);
    this.verdict = verdict;
    this.announce("verdict");
  }

  private async trial(
    settings: Settings,
    items: Item[],
    watch: Watch,
  ): Promise<NonNullable<Game["verdict"]>> {
    try {
      const { value: report } = await this.build(settings, null, watch, items);
      const sizes = new Map(report.changes.map(({ packed }) => [packed?.name, packed]));
      for (const item of items) item.packed = sizes.get(item.path);
      return { report, failures: [] };
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      for (const item of items) {
        item.packed = error.failures.find((failure) => isAbout(item, failure))?.overflow ?? undefined;
      }
      return { failures: error.failures };
    }
  }

  private extract(byName: boolean, watch: Watch) {
    return ask("extract", { image: this.image, byName }, { game: this.files }, watch);
  }

  private async adopt(folder: Map<string, Bytes>, payloads: Map<string, Bytes>, watch: Watch): Promise<void> {
    const name = (await choices).manifest;
    const { value: assets } = await ask(
      "assets",
      {},
      { work: new Map([[name, required(folder, name)]]) },
      watch,
    );
    const items = assets.map((asset): Item => {
      const versions = [required(payloads, asset.path)];
      return { ...asset, name: asset.path.replace(/^files\//, ""), failure: null, versions };
    });
    this.items = [...items, ...this.items.filter((item) => item.failure)];
    this.manifest = [name, required(folder, name)];
  }

  private announce(change: "items" | "edit" | "verdict"): void {
    this.dispatchEvent(new Event(change));
  }
}

function required(files: Map<string, Bytes>, path: string): Bytes {
  const bytes = files.get(path);
  if (!bytes) throw new Error(`The game has no ${path}. Build this mod with the rnc command.`);
  return bytes;
}
