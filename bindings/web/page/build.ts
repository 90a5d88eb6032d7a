// The build dialog: what a trial build said, and the downloads.

import { button, byId, count, el, fill, save } from "./dom";
import { ask, type Watch, withPlace } from "./engine";
import type { Game } from "./game";
import type { Notice } from "./protocol";
import { flags, form, openBuild, readSettings, resetSettings, turnOn } from "./settings";
import { attempt } from "./status";

/** More lines than this say nothing more to a reader. */
const MOST_LINES = 200;

const CURES = { fixChecksum: "Correct it", keepLength: "Keep its length" };

export class Builder {
  private game?: Game;
  private checking?: AbortController;
  private readonly dialog = byId<HTMLDialogElement>("build");

  constructor() {
    form.onchange = () => this.check();
    byId("open-build").onclick = () => {
      openBuild();
      if (!this.game?.verdict && this.checking?.signal.aborted !== false) this.check();
    };
    for (const output of ["game", "bps", "ips", "zip", "mod"]) {
      byId(`download-${output}`).onclick = () => attempt("Building", (watch) => this.download(output, watch));
    }
    // A modal dialog makes all else inert, and the progress bar has a button.
    this.dialog.addEventListener("toggle", () => {
      (this.dialog.open ? this.dialog : document.body).append(byId("toasts"));
    });
  }

  open(game: Game): void {
    this.checking?.abort();
    this.game = game;
    resetSettings(game.image !== null);
    byId("download-bps").hidden = byId("download-ips").hidden = game.image === null;
    byId("download-zip").hidden = game.image !== null;
  }

  async check(): Promise<void> {
    const { game } = this;
    if (!game?.isUnpacked) return;
    this.checking?.abort();
    const controller = new AbortController();
    this.checking = controller;
    game.verdict = undefined;
    await attempt("Packing", (watch) => game.check(readSettings(), watch), controller);
    controller.abort();
    if (this.checking === controller) this.render();
  }

  render(): void {
    const { verdict, settings, edited = [] } = this.game ?? {};
    const isGood = verdict?.failures.length === 0;
    const warnings = verdict?.report?.notices.filter((notice) => notice.isWarning) ?? [];
    const changes = verdict?.report?.changes ?? [];
    const edits = edited.length > 0 ? count(edited.length, "edit") : "Nothing is edited yet";
    const outcome = !isGood
      ? "The game cannot be built"
      : `It builds, with ${count(warnings.length, "warning")}`;
    const isWorking = this.checking?.signal.aborted === false;
    byId("outcome").textContent =
      `${edits}. ${verdict ? outcome : isWorking ? "Packing" : "It is not checked"}.`;
    fill(
      byId("findings"),
      ...(verdict?.failures ?? []).slice(0, MOST_LINES).map((it) => el("li", "callout error", withPlace(it))),
      ...warnings.slice(0, MOST_LINES).map(warning),
      ...changes.slice(0, MOST_LINES).map(({ text }) => el("li", "change", text)),
      changes.length > MOST_LINES && el("li", "change", `and ${count(changes.length - MOST_LINES, "other")}`),
    );
    for (const output of ["game", "bps", "ips", "zip"]) {
      byId<HTMLButtonElement>(`download-${output}`).disabled = !isGood;
    }
    const command = ["rnc build mod.zip --source GAME", ...(settings ? flags(settings) : []), "-o OUT"];
    byId("command").textContent = command.join(" ");
    byId("open-build").textContent = edited.length > 0 ? `Build (${count(edited.length, "edit")})` : "Build";
    byId<HTMLButtonElement>("open-build").disabled = !this.game?.isUnpacked;
  }

  private async download(output: string, watch: Watch): Promise<void> {
    const { game } = this;
    if (!game) return;
    const stem = game.name.replace(/\.[^.]*$/, "") || "game";
    const work = game.work();
    if (output === "mod") {
      save(`${stem}-mod.zip`, (await ask("zip", {}, { work }, watch)).download);
    } else {
      const name = output === "game" ? output : `${stem}-patch.${output}`;
      const { download, value } = await game.build(readSettings(), name, watch);
      const isOneFile = game.image !== null && value.files.length === 1;
      save(output !== "game" ? name : isOneFile ? value.files[0] : `${stem}.zip`, download);
    }
    game.hasUnsavedEdits = ![...game.work()].every(([path, bytes]) => work.get(path) === bytes);
  }
}

function warning(notice: Notice): HTMLElement {
  const { cure } = notice;
  return el(
    "li",
    "callout warning",
    el("p", "", withPlace(notice)),
    cure && button(CURES[cure], () => turnOn(cure)),
  );
}
