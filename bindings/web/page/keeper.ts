// Keeps a game's work in the browser. One tab has a game at a time, so only that one writes.

import { count, el } from "./dom";
import type { Game } from "./game";
import { assetsOf, type Hashes, heirOf } from "./heirs";
import { historyOf, keptSteps, recordsOfHistory } from "./kept";
import type { Overview } from "./protocol";
import { attempt, question } from "./status";
import * as storage from "./storage";
import { differences } from "./work";

/** What some kept work is about. */
interface About {
  hash: string;
  assets: Hashes;
  saved: number;
}

/** The key of the newest work that is for this game, or whose assets it has, or else a key that is free. */
async function findWork(overview: Overview): Promise<{ key: string; about?: About }> {
  const all = await storage.list();
  const isForIt = ({ hash, assets }: About) => {
    const paths = Object.keys(assets);
    return hash === overview.hash || (paths.length > 0 && paths.every((it) => heirOf(it, assets, overview)));
  };
  const works = [...all].map(([key, text]) => ({
    key,
    about: (text ? JSON.parse(text) : { hash: key, assets: {}, saved: 0 }) as About,
  }));
  const [newest] = works.filter(({ about }) => isForIt(about)).sort((a, b) => b.about.saved - a.about.saved);
  return newest ?? { key: all.has(overview.hash) ? `${overview.hash}-${Date.now()}` : overview.hash };
}

export class Keeper {
  /** The browser has refused to keep the work. */
  isRefused = false;
  private pending = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private key = "";
  /** The records as the store has them. There are none while this tab may not write. */
  private stored?: storage.Kept;
  private release = () => {};
  private readonly released = new Promise<void>((resolve) => {
    this.release = resolve;
  });

  /** `lost` hears that another tab has taken the game over. */
  constructor(
    private readonly game: Game,
    private readonly overview: Overview,
    private readonly lost: () => void,
  ) {}

  get isBusy(): boolean {
    return this.pending > 0;
  }

  /** Takes the game, and offers back what the browser has kept. It gives false if the game is not to be opened. */
  async start(): Promise<boolean> {
    const { hash } = this.overview;
    if (!(await this.own(hash))) return false;
    const found = await findWork(this.overview).catch(() => undefined);
    this.isRefused = !found;
    this.key = found?.key ?? hash;
    if (this.key !== hash && !(await this.own(this.key))) return false;
    let kept: storage.Kept = found?.about ? await storage.load(this.key) : new Map();
    if (kept.size > 0 && !(await this.wantsBack(kept))) kept = new Map();
    if (kept.size > 0 && !(await this.restore(kept, found?.about?.assets ?? {}))) return false;
    this.stored = kept;
    return true;
  }

  /** Lets other tabs have the game, once all is written. */
  stop(): void {
    this.queue.then(this.release);
  }

  keep(): Promise<unknown> {
    this.pending++;
    this.queue = this.queue
      .then(() => this.write())
      .catch(() => {
        this.isRefused = true;
      })
      .finally(() => this.pending--);
    return this.queue;
  }

  async forget(): Promise<void> {
    await this.queue;
    this.stored = undefined;
    await storage.forget(this.key).catch(() => {});
  }

  private lock(name: string, options: LockOptions): Promise<boolean> {
    return new Promise((resolve) => {
      // A page on a host with no HTTPS has no locks.
      if (!navigator.locks) return resolve(true);
      const held = navigator.locks.request(`rnc-workbench ${name}`, options, (lock) => {
        resolve(lock !== null);
        return lock && this.released;
      });
      held.catch((error: Error) => {
        resolve(true);
        if (error.name !== "AbortError") return;
        this.stored = undefined;
        this.lost();
      });
    });
  }

  private async own(name: string): Promise<boolean> {
    if (await this.lock(name, { ifAvailable: true })) return true;
    const why = el(
      "p",
      "",
      "Only one tab can work on a game. If you take it over, all the work comes along.",
    );
    const choices: [string, string][] = [
      ["take", "Take it over"],
      ["", "Leave it there"],
    ];
    const answer = await question("This game is open in another tab", [why], choices);
    return answer === "take" && this.lock(name, { steal: true });
  }

  private async wantsBack(kept: storage.Kept): Promise<boolean> {
    const edits = [...kept.keys()].filter((name) => name.startsWith("files/")).length;
    const what = el("p", "", `This browser has kept your settings and ${count(edits, "edit")} of this game.`);
    const choices: [string, string][] = [
      ["restore", "Go on"],
      ["clear", "Clear it, and start again"],
    ];
    if ((await question("Go on with your work?", [what], choices)) !== "clear") return true;
    await storage.forget(this.key);
    return false;
  }

  private restore(kept: storage.Kept, assets: Hashes): Promise<boolean | undefined> {
    const { game } = this;
    // Older work does not say what its assets were, but a game of one asset leaves no doubt.
    const [only, another] = Object.values(this.overview.hashes);
    const edited = [...kept.keys()].filter((name) => name.startsWith("files/"));
    const old = !another && edited.length === 1 ? { [edited[0]]: only, ...assets } : assets;
    return attempt("Restoring", async (watch) => {
      game.restore(await historyOf(game.source, kept, old, game.work, watch));
      return true;
    });
  }

  private async write(): Promise<void> {
    const { stored, game } = this;
    if (!stored || !game.history || (stored.size === 0 && game.history.steps.length === 1)) return;
    const records = recordsOfHistory(game.history);
    const assets = Object.assign({}, ...keptSteps(game.history).map((step) => assetsOf(step.state)));
    records.set(storage.ABOUT, JSON.stringify({ hash: this.overview.hash, assets, saved: Date.now() }));
    await storage.keep(this.key, records, differences(stored, records));
    this.stored &&= records;
  }
}
