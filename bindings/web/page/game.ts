// The open game: the user's work with its steps and drafts, and what the last trial build said of it.

import { same } from "./dom";
import { type Answer, ask, now, type Watch } from "./engine";
import { History, type Step } from "./history";
import type { Intake } from "./intake";
import { type Item, isEdited, itemsOf, type Known, ofFound } from "./items";
import type { Bytes, Decisions, Form, Overview, Report, Verdict } from "./protocol";
import { type Edits, editPath, folderOf, lookKey, read, tomlOf, type Work } from "./work";

const NO_LOOK: Known = { forms: {}, wholes: {}, offers: {}, tile_offers: {}, guesses: [], rules: [] };

export class Game extends EventTarget {
  items: Item[] = [];
  summary?: Report;
  /** Undefined while a trial build is due. */
  verdict?: Verdict;
  isChecking = false;
  history?: History<Work>;
  /** What the assets hold. Until the engine has looked by the newest decisions, it is the nearest that is known. */
  look = NO_LOOK;
  private byPath = new Map<string, Item>();

  constructor(readonly source: Intake) {
    super();
  }

  get work(): Work {
    if (!this.history) throw new Error("The game is still being unpacked.");
    return this.history.present;
  }

  get overview(): Overview | undefined {
    return this.history?.present.reading.overview;
  }

  get decisions(): Decisions {
    return this.history?.present.decisions ?? {};
  }

  get edited(): Item[] {
    return this.items.filter(isEdited);
  }

  get toml(): string {
    return tomlOf(this.decisions);
  }

  get isLookedAt(): boolean {
    return this.work.reading.looks.has(lookKey(this.decisions));
  }

  get drafts(): ReadonlyMap<string, string> {
    return this.history?.present.drafts ?? new Map();
  }

  find(path: unknown): Item | undefined {
    return this.byPath.get(`${path}`);
  }

  /** Lists the streams, which is several times quicker than to unpack them for editing. */
  async scan(watch: Watch): Promise<void> {
    const { image, format, files } = this.source;
    const { value } = await ask("scan", { image, format }, { game: files }, watch);
    this.summary = value.report;
    this.items = value.found.map((found) => ofFound(found, image !== null));
  }

  async unpack(watch: Watch): Promise<void> {
    this.restore(new History([{ state: await read(this.source, null, undefined, watch) }]));
  }

  /** Has the engine find out what the assets hold, and what any screenshots show. */
  async detect(watch: Watch, screenshots = new Map<string, File>()): Promise<Answer<"forms">["value"]> {
    const { work } = this;
    const stores = {
      game: this.source.files,
      work: folderOf({ ...work, edits: new Map() }),
      given: screenshots,
    };
    const { value, files } = await ask("forms", { image: this.source.image }, stores, watch);
    if (screenshots.size > 0) return value;
    for (const [path, bytes] of files) work.reading.shipped.set(path, bytes);
    work.reading.looks.set(lookKey(work.decisions), value);
    this.show();
    this.announce("look");
    return value;
  }

  restore(history: History<Work>): void {
    this.history = history;
    this.changed();
  }

  /** Every change goes through here. It throws if the engine refuses the decisions. */
  step(change: Partial<Work>, typedInto?: string): void {
    const old = this.work;
    if (change.decisions) tomlOf(change.decisions);
    this.history?.add({ ...old, ...change }, typedInto);
    this.changed(old);
  }

  /** Undoes a step or does it again, and gives that step. */
  move(by: -1 | 1): Step<Work> | undefined {
    const old = this.work;
    const step = this.history?.move(by);
    if (step) this.changed(old);
    return step;
  }

  /** Its edits, with new bytes for some whole payloads. */
  editsWith(payloads: Edits): Edits {
    const { reading } = this.work;
    if (payloads.size === 0) return this.work.edits;
    const edits = new Map(this.work.edits);
    for (const [path, bytes] of payloads) {
      if (same(bytes, reading.shipped.get(path))) edits.delete(editPath(reading, path));
      else edits.set(editPath(reading, path), bytes);
    }
    return edits;
  }

  /** Its drafts, without some and with others. */
  draftsWith(gone: string[], added: [string, string][] = []): Map<string, string> {
    return new Map([...[...this.drafts].filter(([key]) => !gone.includes(key)), ...added]);
  }

  /** Gives an asset back as it was shipped, with all that its edit brought along, and drops its drafts. */
  revert(item: Item, typedInto?: string): void {
    const { brought } = this.work;
    const edited = this.items.filter((it) => isEdited(it) || it === item);
    const { args, stores } = this.shelf(
      this.withTied(edited.map((it) => it.path)).flatMap((it) => this.find(it) ?? []),
    );
    const edits = this.editsWith(now("revert", { ...args, paths: [item.path], brought }, stores).files);
    const drafts = this.draftsWith(this.draftsOf(item));
    this.step({ edits, drafts, brought: { ...brought, [item.path]: [] } }, typedInto);
  }

  /** These paths, and those of the assets that only make sense together with them, as a bank and its index do. */
  withTied(paths: string[]): string[] {
    const forms = Object.fromEntries(
      this.items.map((it) => [it.path, { ...it.form, "code-page": undefined }]),
    );
    return [...new Set([...paths, ...now("tied", { forms, letters: {}, paths }).value])];
  }

  /** These items, and all that the engine needs to read them. */
  private withNeeds(wanted: Item[]): Item[] {
    const all = new Map<string, Item>();
    let fresh = wanted;
    while (fresh.length > 0) {
      for (const item of fresh) all.set(item.path, item);
      const forms = Object.fromEntries(fresh.map(({ path, form }) => [path, form]));
      fresh = now("needs", { forms }).value.flatMap((path) => (all.has(path) ? [] : (this.find(path) ?? [])));
    }
    return [...all.values()];
  }

  /** `forms` are those that the change gives to some assets, which show at once. */
  decide(change: Decisions, typedInto?: string, forms?: Record<string, Form>): void {
    const decisions = { ...this.decisions, ...change };
    tomlOf(decisions);
    if (forms) this.look = { ...this.look, forms: { ...this.look.forms, ...forms } };
    this.step({ decisions }, typedInto);
  }

  /** With no text, the draft is dropped. */
  draft(key: string, text?: string): void {
    if (this.drafts.get(key) === text) return;
    this.step({ drafts: this.draftsWith([key], text === undefined ? [] : [[key, text]]) }, text && key);
  }

  draftsOf({ path }: Item): string[] {
    return [...this.drafts.keys()].filter((key) => key.split("\n")[0] === path);
  }

  /** What a job needs to read these assets, as they are now and as they were shipped. */
  shelf(wanted = this.items, payloads?: Edits) {
    const { reading, edits, decisions } = this.work;
    const page = decisions["code-page"] ?? reading.overview.code_page ?? undefined;
    const forms: Record<string, Form> = {};
    const stores = { work: new Map() as Edits, shipped: new Map() as Edits };
    for (const item of this.withNeeds(wanted)) {
      const shipped = reading.shipped.get(item.whole);
      if (!shipped) continue;
      forms[item.path] = { "code-page": page, ...item.form };
      const bytes = payloads?.get(item.whole) ?? edits.get(editPath(reading, item.whole)) ?? shipped;
      stores.work.set(item.whole, bytes);
      if (bytes !== shipped) stores.shipped.set(item.whole, shipped);
    }
    return { args: { forms, letters: { ...reading.overview.letters, ...decisions.letters } }, stores };
  }

  /** An asset as it is now, or with other payloads. */
  view(item: Item, is_small = false, payloads?: Edits): Answer<"view"> {
    const { args, stores } = this.shelf([item], payloads);
    return now("view", { ...args, path: item.path, is_small }, stores);
  }

  /** An asset as one of the page's own editors needs it. */
  forEditor<J extends "strings" | "board" | "sheets" | "letters" | "cell">(
    job: J,
    item: Item,
    more = {},
  ): Answer<J> {
    const { args, stores } = this.shelf([item]);
    return now(job, { ...args, path: item.path, ...more }, stores);
  }

  /** What a dropped file would do whose name is the asset's and this suffix. */
  offer(item: Item, suffix: string, file: Bytes): Answer<"review"> {
    const { args, stores } = this.shelf([item]);
    const given = new Map([[item.path + suffix, file]]);
    return now("review", { ...args, selected: item.path }, { ...stores, given });
  }

  build(output: string, watch: Watch): Promise<Answer<"build">> {
    const { image, name, files } = this.source;
    const stores = { game: files, work: folderOf(this.work) };
    return ask("build", { image, level: this.work.level, name, output }, stores, watch);
  }

  /** Builds without an output, to learn the sizes, the warnings and what does not fit. */
  async tryBuild(watch: Watch, decisions = this.decisions): Promise<Verdict> {
    const { image, files } = this.source;
    const stores = { game: files, work: folderOf({ ...this.work, decisions }) };
    return (await ask("status", { image, level: this.work.level }, stores, watch)).value;
  }

  /** Makes the items those of the work. An asset keeps its item, so that it stays selected. */
  private show(): void {
    const { reading, decisions } = this.work;
    this.look = reading.looks.get(lookKey(decisions)) ?? this.look;
    const items = itemsOf(this.work, this.look).map((it) => Object.assign(this.find(it.path) ?? {}, it));
    const isNewList = items.length !== this.byPath.size || items.some((it) => !this.byPath.has(it.path));
    this.items = [...items, ...this.items.filter((item) => item.failure)];
    this.byPath = new Map(items.map((item) => [item.path, item]));
    this.summary = reading.overview.report;
    if (isNewList) this.announce("items");
  }

  private changed(old?: Work): void {
    const isBuiltAlike = (["reading", "edits", "decisions", "level"] as const).every(
      (it) => old?.[it] === this.work[it],
    );
    if (isBuiltAlike) {
      this.announce("draft");
      return;
    }
    this.verdict = undefined;
    this.show();
    this.announce("edit");
  }

  private announce(change: "items" | "edit" | "look" | "draft"): void {
    this.dispatchEvent(new Event(change));
  }
}
