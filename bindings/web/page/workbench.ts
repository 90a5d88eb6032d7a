// The screen of an open game. It keeps the map, the list, the inspector and the build dialog in step.

import { Assets } from "./assets";
import { Builder } from "./build";
import { byId, count, el, fill, input } from "./dom";
import { withPlace } from "./engine";
import type { Game } from "./game";
import { Inspector, saveAssets } from "./inspector";
import { Keeper } from "./keeper";
import { GameMap } from "./map";
import { showSettings } from "./settings";
import { attempt, tell } from "./status";
import { takeStep, wayOf } from "./undo";

const MOST_NOTES = 100;

export class Workbench {
  game?: Game;
  /** It ends when the engine has said what the assets hold. */
  detected: Promise<unknown> = Promise.resolve();
  readonly assets = new Assets(() => this.showSelected());
  private keeper?: Keeper;
  private detecting?: { controller: AbortController; by: unknown[] };
  private readonly inspector = new Inspector();
  private readonly map = new GameMap((item) => this.assets.choose(item));
  private readonly builder = new Builder(
    (path) => this.assets.reveal(this.game?.find(path)),
    () => {
      this.assets.refresh();
      this.inspector.renderMeter();
    },
  );

  /** `lost` hears that another tab has taken a game over. */
  constructor(private readonly lost: (game: Game) => void) {
    byId("undo").onclick = () => this.game && takeStep(this.game, this.assets, -1);
    byId("redo").onclick = () => this.game && takeStep(this.game, this.assets, 1);
    addEventListener("keydown", (event) => this.stepByKey(event));
    addEventListener("focusout", () => this.game?.history?.endTyping());
  }

  get hasUnkeptWork(): boolean {
    const { game, keeper } = this;
    return Boolean(keeper?.isRefused && game?.history?.canUndo);
  }

  get mayLoseWork(): boolean {
    return this.hasUnkeptWork || Boolean(this.keeper?.isBusy);
  }

  /** Shows a game that was scanned, and unpacks it. It gives false if that fails. */
  async open(game: Game): Promise<boolean> {
    this.close();
    this.game = game;
    this.follow(game);
    byId("save-all").onclick = () => saveAssets(game, game.items);
    this.builder.open(game);
    this.inspector.showTab("edit");
    input("enlarge").checked = false;
    this.assets.open(game);
    this.showSummary(game);
    this.showSteps();
    await attempt("Unpacking", (watch) => game.unpack(watch));
    if (!game.overview || this.game !== game) return false;
    this.keeper = new Keeper(game, game.overview, () => this.game === game && this.lost(game));
    const isRestored = await this.keeper.start();
    this.showSteps();
    if (!document.activeElement?.matches("input, textarea, select")) byId("assets").focus();
    return isRestored;
  }

  close(): void {
    this.detecting?.controller.abort();
    this.keeper?.stop();
    this.game = this.keeper = this.detecting = undefined;
  }

  async forgetWork(): Promise<void> {
    await this.keeper?.forget();
  }

  private follow(game: Game): void {
    const on = (change: string, react: () => void) =>
      game.addEventListener(change, () => {
        if (this.game !== game) return;
        react();
        this.showSteps();
      });
    on("items", () => {
      this.assets.reload();
      this.showSummary(game);
    });
    on("look", () => this.assets.update());
    on("edit", () => {
      tell("");
      this.builder.check();
      this.detect(game);
      this.assets.update();
      this.keep();
    });
    on("draft", () => {
      showSettings(game);
      this.builder.render();
      this.showSelected();
      this.keep();
    });
  }

  private keep(): void {
    this.keeper?.keep().then(() => this.showSteps());
  }

  private detect(game: Game): void {
    const { reading, decisions } = game.work;
    const by = [reading, decisions.asset, decisions["code-page"]];
    if (
      this.detecting?.by.every((part, nth) => part === by[nth]) &&
      !this.detecting.controller.signal.aborted
    )
      return;
    this.detecting?.controller.abort();
    const controller = new AbortController();
    this.detecting = { controller, by };
    if (!game.isLookedAt)
      this.detected = attempt("Finding pictures", (watch) => game.detect(watch), controller);
  }

  private stepByKey(event: KeyboardEvent): void {
    const by = wayOf(event);
    if (!by || !this.game?.history || document.querySelector(".question")) return;
    event.preventDefault();
    takeStep(this.game, this.assets, by);
  }

  private showSteps(): void {
    byId<HTMLButtonElement>("undo").disabled = !this.game?.history?.canUndo;
    byId<HTMLButtonElement>("redo").disabled = !this.game?.history?.canRedo;
    byId("unkept").hidden = !this.keeper?.isRefused;
  }

  private showSelected(): void {
    const { selected, hits, searches } = this.assets;
    if (!this.game) return;
    this.map.show(this.game, selected);
    this.inspector.show(this.game, selected, hits?.[selected?.path ?? ""] ?? [], searches);
  }

  private showSummary({ source, summary, items }: Game): void {
    const streams = items.filter((item) => item.stream_bytes !== null && !item.failure).length;
    const damaged = items.filter((item) => item.failure).length;
    const kinds =
      source.image === null ? [count(summary?.files.length ?? 0, "file")] : (summary?.media ?? []);
    const parts = [...kinds, count(streams, "stream"), damaged > 0 && `${damaged} damaged`];
    byId("game-name").textContent = source.name;
    byId("game-about").textContent = parts.filter(Boolean).join(" · ");
    const notes = [...(summary?.indexes ?? []), ...(summary?.notices ?? []).map(withPlace)];
    byId("notes").hidden = notes.length === 0;
    byId("notes-count").textContent = count(notes.length, "note");
    fill(byId("notes-list"), ...notes.slice(0, MOST_NOTES).map((note) => el("li", "", note)));
    const warnings = summary?.notices.filter((it) => it.is_warning) ?? [];
    // That a copy is not whole explains any other fault.
    const warning = warnings.find((it) => it.concerns_players) ?? warnings[0];
    byId("first-warning").textContent = warning ? withPlace(warning) : "";
    this.builder.render();
  }
}
