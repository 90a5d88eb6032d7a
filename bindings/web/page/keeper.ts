// Keeps a game's work in the browser, and joins it with what another tab has kept there.

import { count, el, same } from "./dom";
import type { Game } from "./game";
import { attempt, question } from "./status";
import * as storage from "./storage";
import { nameOf } from "./work";

const MOST_NAMED = 8;

function differences(a: storage.Kept, b: storage.Kept): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((name) => !same(a.get(name), b.get(name)));
}

function withRecords(kept: storage.Kept, names: string[], from: storage.Kept): storage.Kept {
  const result = new Map(kept);
  for (const name of names) {
    const value = from.get(name);
    if (value === undefined) result.delete(name);
    else result.set(name, value);
  }
  return result;
}

export function listed(paths: string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${count(paths.length - MOST_NAMED, "other")}` : "";
  return paths.slice(0, MOST_NAMED).map(nameOf).join(", ") + more;
}

export class Keeper {
  /** The browser has refused to keep the work. */
  isRefused = false;
  private pending = 0;
  private queue = Promise.resolve();
  /** The records as this tab last saw them in the store, and the mark of whoever wrote those. */
  private base?: storage.Kept;
  private stamp?: string;

  constructor(
    private readonly game: Game,
    private readonly hash: string,
  ) {}

  get isBusy(): boolean {
    return this.pending > 0;
  }

  /** Offers back what the browser has kept. It gives false if that cannot be restored. */
  async start(): Promise<boolean> {
    const kept = await storage.load(this.hash).catch(() => undefined);
    this.isRefused = !kept;
    if (kept?.size && (await this.wantsBack(kept))) {
      if (!(await this.restore(kept))) return false;
      this.game.forgetSteps();
      this.stamp = kept.get(storage.STAMP) as string | undefined;
    }
    this.base = this.game.records;
    return true;
  }

  keep(): Promise<void> {
    this.pending++;
    this.queue = this.queue
      .then(() => this.write())
      .catch(() => {
        this.isRefused = true;
      })
      .finally(() => this.pending--);
    return this.queue;
  }

  private async wantsBack(kept: storage.Kept): Promise<boolean> {
    const edits = [...kept.keys()].filter((name) => name.startsWith("files/")).length;
    const what = el("p", "", `This browser has kept your settings and ${count(edits, "edit")} of this game.`);
    const choices: [string, string][] = [
      ["restore", "Go on"],
      ["clear", "Clear it, and start again"],
    ];
    if ((await question("Go on with your work?", [what], choices)) !== "clear") return true;
    await storage.forget(this.hash);
    return false;
  }

  private restore(kept: storage.Kept): Promise<boolean | undefined> {
    return attempt("Restoring", (watch) => this.game.restore(kept, watch).then(() => true));
  }

  private async write(): Promise<void> {
    const { base } = this;
    if (!base) return;
    const mine = this.game.records;
    const stamp = `${Math.random()}`;
    const changed = differences(base, mine);
    const outcome = await storage.keep(this.hash, mine, changed, this.stamp, stamp);
    if (outcome === "written") this.stamp = stamp;
    if (outcome === "overtaken") await this.join(base, await storage.load(this.hash));
    else this.base = mine;
  }

  /** Takes what another tab has changed. Where both have, each version becomes a step, so Undo reaches the other. */
  private async join(base: storage.Kept, theirs: storage.Kept): Promise<void> {
    const stamp = theirs.get(storage.STAMP) as string;
    theirs.delete(storage.STAMP);
    const changed = differences(base, theirs);
    const changedHere = new Set(this.game.withTied(differences(base, this.game.records)));
    const unlike = new Set(differences(this.game.records, theirs));
    const clashes = this.game.withTied(changed.filter((name) => changedHere.has(name) && unlike.has(name)));
    const choices: [string, string][] = [
      ["mine", "Keep this tab's"],
      ["theirs", "Take the other tab's"],
    ];
    const what = el(
      "p",
      "",
      `It has changed ${listed(clashes)} too. Undo brings back the one that you leave.`,
    );
    const answer =
      clashes.length > 0 && (await question("This game is open in another tab", [what], choices));
    const mine = this.game.records;
    const joined = withRecords(mine, [...changed, ...clashes], theirs);
    if (!(await this.restore(joined))) throw new Error("The other tab's work cannot be read.");
    if (answer !== false && answer !== "theirs") await this.restore(withRecords(joined, clashes, mine));
    this.base = theirs;
    this.stamp = stamp;
  }
}
