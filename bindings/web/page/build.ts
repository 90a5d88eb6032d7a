// The build dialog: what a trial build said, and the downloads.

import { callout } from "./cures";
import { button, byId, count, el, fill, save } from "./dom";
import type { Game } from "./game";
import { openBuild, showSettings, watchSettings } from "./settings";
import { attempt } from "./status";
import { nameOf } from "./work";

/** More lines than this say nothing more to a reader. */
const MOST_LINES = 200;

/** A trial build waits for a pause in the typing. */
const PAUSE_MS = 250;

const OUTPUTS = ["game", "bps", "ips", "zip", "mod"];

export class Builder {
  private game?: Game;
  private checking?: AbortController;
  private readonly dialog = byId<HTMLDialogElement>("build");

  /** `goTo` shows an asset, and `checked` hears that a trial build has ended, in whatever way. */
  constructor(
    private readonly goTo: (path: string) => void,
    private readonly checked: () => void,
  ) {
    byId("open-build").onclick = () => {
      openBuild();
      if (!this.game?.verdict && !this.game?.isChecking) this.check();
    };
    for (const output of OUTPUTS) {
      byId(`download-${output}`).onclick = () =>
        attempt("Building", async (watch) => {
          const built = await this.game?.build(output, watch);
          if (built) save(built.value, built.download);
        });
    }
    // A modal dialog makes all else inert, and the progress bar has a button.
    this.dialog.addEventListener("toggle", () => {
      (this.dialog.open ? this.dialog : document.body).append(byId("toasts"));
    });
  }

  open(game: Game): void {
    this.checking?.abort();
    this.game = game;
    watchSettings(game);
    byId("download-bps").hidden = byId("download-ips").hidden = game.source.image === null;
    byId("download-zip").hidden = game.source.image !== null;
  }

  async check(): Promise<void> {
    const { game } = this;
    if (!game?.overview) return;
    this.checking?.abort();
    const controller = new AbortController();
    this.checking = controller;
    game.isChecking = true;
    showSettings(game);
    this.render();
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    if (this.checking !== controller) return;
    const verdict = await attempt("Packing", (watch) => game.tryBuild(watch), controller);
    if (this.checking !== controller) return;
    game.verdict = verdict;
    game.isChecking = false;
    this.render();
    this.checked();
  }

  render(): void {
    const { game } = this;
    if (!game) return;
    const { report, failures = [] } = game.verdict ?? {};
    const warnings = report?.notices.filter((notice) => notice.is_warning) ?? [];
    const changes = report?.changes ?? [];
    const edits = game.history?.present.edits.size ?? 0;
    const drafted = new Set([...game.drafts.keys()].map((key) => key.split("\n")[0]));
    const draft = (path: string) => {
      const goThere = () => {
        this.dialog.close();
        this.goTo(path);
      };
      const words = el("p", "", `${nameOf(path)}: your typing is a draft, and is not in the build.`);
      return el("div", "callout warning", words, game.find(path) && button("Go there", goThere));
    };
    const outcome = report
      ? `It builds, with ${count(warnings.length, "warning")}`
      : "The game cannot be built";
    const state = game.verdict ? outcome : game.isChecking ? "Packing" : "It is not checked";
    byId("outcome").textContent = `${edits > 0 ? count(edits, "edit") : "Nothing is edited yet"}. ${state}.`;
    fill(
      byId("findings"),
      ...[...drafted].map(draft),
      ...failures.slice(0, MOST_LINES).map((it) => callout(game, it, "error")),
      ...warnings.slice(0, MOST_LINES).map((it) => callout(game, it, "warning")),
      ...changes.slice(0, MOST_LINES).map(({ text }) => el("p", "change", text.replace(/^files\//, ""))),
      changes.length > MOST_LINES && el("p", "change", `and ${count(changes.length - MOST_LINES, "other")}`),
    );
    // A download builds for itself, so it need not wait. A mod also saves work that does not fit yet.
    for (const output of OUTPUTS)
      byId<HTMLButtonElement>(`download-${output}`).disabled = output !== "mod" && failures.length > 0;
    const waiting = [
      edits > 0 && count(edits, "edit"),
      drafted.size > 0 && count(drafted.size, "draft"),
    ].filter(Boolean);
    byId("open-build").textContent = waiting.length > 0 ? `Build (${waiting.join(", ")})` : "Build";
    byId<HTMLButtonElement>("open-build").disabled = byId<HTMLButtonElement>("save-all").disabled =
      !game.overview;
  }
}
