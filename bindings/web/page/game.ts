// The open game: its assets, the user's edits and decisions, and what the last trial build said of them.

import { hex, same } from "./dom";
import { type Answer, ask, now, type Watch } from "./engine";
import type { Intake } from "./intake";
import type {
  Asset,
  Bytes,
  Decisions,
  Form,
  Found,
  Overview,
  Remark,
  Report,
  Rule,
  Verdict,
} from "./protocol";
import * as storage from "./storage";

const MANIFEST = "rnc-manifest.json";

/** An asset, or a stream that cannot be unpacked. */
export interface Item extends Asset {
  name: string;
  failure: string | null;
  /** The shipped payload, and then each edit. It is empty until the game is unpacked. */
  versions: Bytes[];
}

/** New payloads by their paths. */
export type Edits = Map<string, Bytes>;

export const current = ({ versions }: Item) => versions[versions.length - 1];
export const fileName = ({ name }: Item) => name.slice(name.lastIndexOf("/") + 1);
export const isPicture = ({ form }: Item) => form.kind === "picture" || form.kind === "sprites";

export function isEdited(item: Item): boolean {
  return item.versions.length > 1 && !same(item.versions[0], current(item));
}

export function isAbout(item: Item, { place }: Remark): boolean {
  return place === item.path || place.endsWith(`: ${item.path}`);
}

export class Game extends EventTarget {
  items: Item[] = [];
  summary?: Report;
  overview?: Overview;
  decisions: Decisions = {};
  level = "normal";
  /** Undefined while a trial build is due. */
  verdict?: Verdict;
  isChecking = false;
  /** The browser has refused to keep the work. */
  isUnkept = false;
  private writes = 0;
  private byPath = new Map<string, Item>();
  /** The manifest, and the files that a mod has added. */
  private others: Edits = new Map();
  /** The assets of each edit, which are undone together. */
  private steps: { items: Item[]; isTyped: boolean }[] = [];

  constructor(readonly source: Intake) {
    super();
  }

  get edited(): Item[] {
    return this.items.filter(isEdited);
  }

  get newFiles(): string[] {
    return [...this.others.keys()].filter((path) => path !== MANIFEST);
  }

  get mayLoseWork(): boolean {
    return this.writes > 0 || (this.isUnkept && (this.steps.length > 0 || this.newFiles.length > 0));
  }

  get toml(): string {
    return now("toToml", { decisions: this.decisions }).value;
  }

  find(path?: string): Item | undefined {
    return this.byPath.get(path ?? "");
  }

  /** Lists the streams, which is several times quicker than to unpack them for editing. */
  async scan(watch: Watch): Promise<void> {
    const { image, files } = this.source;
    const { value } = await ask("scan", { image }, { game: files }, watch);
    const name = ({ file, path, offset }: Found) =>
      [image ? null : file, path, `${hex(offset, 8)}.bin`].filter(Boolean).join("/");
    this.summary = value.report;
    this.items = value.found.map((found) => {
      const failure = found.failure;
      return {
        ...found,
        name: name(found),
        failure,
        path: "",
        room: null,
        can_move: false,
        form: {},
        versions: [],
      };
    });
  }

  /** Reads the game by these decisions, with a mod if one is given. Earlier edits stay under the mod's. */
  async unpack(decisions: string | null, mod: Bytes | undefined, watch: Watch): Promise<void> {
    const stores = { game: this.source.files, given: new Map(mod ? [["mod", mod]] : []) };
    const { value, files } = await ask("open", { image: this.source.image, decisions }, stores, watch);
    const take = (path: string) => [files.get(path), files.delete(path)][0] as Bytes;
    const edits: Edits = new Map();
    const items = value.assets.map((asset): Item => {
      const [payload, unedited] = [take(asset.path), take(`originals/${asset.path}`)];
      if (unedited) edits.set(asset.path, payload);
      return {
        ...asset,
        name: asset.path.replace(/^files\//, ""),
        failure: null,
        versions: [unedited ?? payload],
      };
    });
    // Decisions can rename assets, so an edit is carried over by its place.
    const isSame = (a: Item, b: Item) =>
      a.file === b.file && a.offset === b.offset && same(a.versions[0], b.versions[0]);
    const carried = this.edited.map((old): [Item, Item] => {
      const heir = items.find((it) => it.path === old.path) ?? items.find((it) => isSame(it, old));
      if (!heir) throw new Error(`These settings would lose your edit of ${old.name}. Undo it first.`);
      return [old, heir];
    });
    const wasOpen = this.overview !== undefined;
    this.items = [...items, ...this.items.filter((item) => item.failure)];
    this.byPath = new Map(items.map((item) => [item.path, item]));
    [this.overview, this.summary, this.decisions, this.steps] = [value, value.report, value.decisions, []];
    this.others = new Map([...this.others, ...files]);
    this.announce("items");
    if (!wasOpen) return;
    const moved = carried.filter(([old, heir]) => old.path !== heir.path);
    for (const [old, heir] of carried) this.edit(new Map([[heir.path, current(old)]]));
    this.edit(edits);
    this.keep([
      ...moved.map(([old]): [string, undefined] => [old.path, undefined]),
      ...this.newFiles.map((path): [string, Bytes?] => [path, this.others.get(path)]),
      ...(mod ? [[storage.MOD, mod] as [string, Bytes]] : []),
    ]);
    this.decide({});
  }

  /** Takes back what the browser has kept. */
  async restore(kept: storage.Kept, watch: Watch): Promise<void> {
    const [text, level] = [storage.DECISIONS, storage.LEVEL].map(
      (name) => kept.get(name) as string | undefined,
    );
    const mod = kept.get(storage.MOD) as Bytes | undefined;
    const payloads = [...kept].filter((record): record is [string, Bytes] => record[0].startsWith("files/"));
    if (text) {
      // Nothing may be stored until all that was kept is back.
      this.overview = undefined;
      await this.unpack(text, mod, watch);
      this.decisions = now("fromToml", { text }).value;
    }
    this.level = level ?? this.level;
    for (const [path, bytes] of payloads) {
      if (this.find(path)) this.edit(new Map([[path, bytes]]));
      else this.others.set(path, bytes);
    }
    this.changed();
  }

  /** What is typed into one asset counts as one edit. */
  edit(edits: Edits, isTyped = false): void {
    const items = [...edits.keys()].flatMap((path) => this.find(path) ?? []);
    if (items.length === 0) return;
    const last = this.steps.at(-1);
    const goesOn = isTyped && last?.isTyped && last.items[0] === items[0];
    for (const item of items) item.versions.splice(goesOn ? -1 : Infinity, 1, edits.get(item.path) as Bytes);
    if (!goesOn) this.steps.push({ items, isTyped });
    this.keepPayloads(items);
  }

  /** Takes back the last edit of an asset, and of its index. */
  undo(item: Item): void {
    const step = this.steps.findLastIndex(({ items }) => items.includes(item));
    if (step < 0) return;
    const isTied = (it: Item) => it === item || it.path === item.form.index || it.form.index === item.path;
    const undone = this.steps[step].items.filter(isTied);
    this.steps[step].items = this.steps[step].items.filter((it) => !isTied(it));
    if (this.steps[step].items.length === 0) this.steps.splice(step, 1);
    for (const it of undone) it.versions.pop();
    this.keepPayloads(undone);
  }

  /** It throws if the engine refuses the result. */
  decide(change: Decisions, level = this.level): void {
    const decisions = { ...this.decisions, ...change };
    const { value: text } = now("toToml", { decisions });
    [this.decisions, this.level] = [decisions, level];
    this.keep([
      [storage.DECISIONS, text],
      [storage.LEVEL, level],
    ]);
    this.changed();
  }

  /** Says how to read some assets, which `rule` names. */
  describe(items: Item[], rule: Rule): void {
    const { path, bytes, ...form } = rule;
    const isAlike = (other: Rule) => other.path === path && (other.bytes ?? undefined) === bytes;
    const rules = this.decisions.asset ?? [];
    for (const item of items) item.form = { ...item.form, ...form };
    this.decide({ asset: [...rules.filter((it) => !isAlike(it)), { ...rules.find(isAlike), ...rule }] });
  }

  /** What a job needs to read these assets, as they are now and as they were shipped. */
  shelf(wanted = this.items, edits?: Edits) {
    const all = wanted.flatMap((it) => [it, this.find(it.form.palette), this.find(it.form.index)]);
    const items = all.filter((it): it is Item => Boolean(it?.versions.length));
    const page = this.decisions["code-page"] ?? this.overview?.code_page ?? undefined;
    return {
      forms: Object.fromEntries(
        items.map(({ path, form }): [string, Form] => [path, { "code-page": page, ...form }]),
      ),
      stores: {
        work: new Map(items.map((it) => [it.path, edits?.get(it.path) ?? current(it)])),
        shipped: new Map(items.filter((it) => it.versions.length > 1).map((it) => [it.path, it.versions[0]])),
      },
    };
  }

  /** An asset as it is now, or with `edits`. */
  view(item: Item, is_small = false, edits?: Edits): Answer<"view"> {
    const { forms, stores } = this.shelf([item], edits);
    return now("view", { forms, path: item.path, is_small }, stores);
  }

  /** The payloads that show an asset as it was shipped. */
  unedited(item: Item): Edits {
    const all = [item, this.find(item.form.palette), this.find(item.form.index)];
    return new Map(all.flatMap((it) => (it ? [[it.path, it.versions[0]]] : [])));
  }

  build(output: string, watch: Watch): Promise<Answer<"build">> {
    const { image, name } = this.source;
    return ask("build", { image, level: this.level, name, output }, this.folder(), watch);
  }

  /** Builds without an output, to learn the sizes, the warnings and what does not fit. */
  async check(watch: Watch): Promise<void> {
    this.verdict = (
      await ask("status", { image: this.source.image, level: this.level }, this.folder(), watch)
    ).value;
  }

  /** The game, and an extract folder that has only the edits. */
  private folder() {
    const edits = this.edited.map((item): [string, Bytes] => [item.path, current(item)]);
    const toml = new TextEncoder().encode(this.toml);
    return { game: this.source.files, work: new Map([...this.others, ...edits, [storage.DECISIONS, toml]]) };
  }

  private keepPayloads(items: Item[]): void {
    this.keep(items.map((item) => [item.path, isEdited(item) ? current(item) : undefined]));
    this.changed();
  }

  private async keep(records: [string, (Bytes | string)?][]): Promise<void> {
    this.writes++;
    await storage.keep(this.overview?.hash ?? "", records).catch(() => {
      this.isUnkept = true;
    });
    this.writes--;
    this.announce("kept");
  }

  private changed(): void {
    this.verdict = undefined;
    this.announce("edit");
  }

  private announce(change: "items" | "edit" | "kept"): void {
    this.dispatchEvent(new Event(change));
  }
}
