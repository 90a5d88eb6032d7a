// The screen of an open game. It keeps the map, the list, the inspector and the build dialog in step.

import { Assets } from "./assets";
import { Builder } from "./build";
import { byId, count, el, fill } from "./dom";
import { withPlace } from "./engine";
import type { Game } from "./game";
import { Inspector } from "./inspector";
import { GameMap } from "./map";
import { PictureControls } from "./picture/controls";

const MOST_NOTES = 100;

export class Workbench {
  game?: Game;
  private readonly pictures: PictureControls = new PictureControls(() => this.assets.refresh());
  private readonly map = new GameMap((item) => this.assets.choose(item));
  private readonly builder = new Builder();
  readonly inspector = new Inspector(this.pictures);
  readonly assets = new Assets(
    (item) => this.pictures.viewOf(item),
    () => this.showSelected(),
  );

  open(game: Game): void {
    this.game = game;
    const on = (change: string, react: () => void) =>
      game.addEventListener(change, () => this.game === game && react());
    on("items", () => {
      this.pictures.open(game);
      this.assets.reload();
      this.showSummary(game);
    });
    on("edit", () => {
      this.assets.refresh();
      this.builder.check();
      this.showSelected();
    });
    on("verdict", () => {
      this.builder.render();
      this.inspector.renderMeter();
    });
    this.builder.open(game);
    this.inspector.showTab("picture");
    this.assets.open(game);
    this.showSummary(game);
  }

  private showSelected(): void {
    const { selected, hits } = this.assets;
    if (!this.game) return;
    const start = selected && hits?.at.get(selected);
    this.map.show(this.game, selected);
    this.inspector.show(
      this.game,
      selected,
      hits && start !== undefined ? { start, end: start + hits.length } : undefined,
    );
  }

  private showSummary({ name, summary, items, image }: Game): void {
    const streams = items.filter((item) => item.streamBytes !== null && !item.failure).length;
    const damaged = items.filter((item) => item.failure).length;
    const kinds = image === null ? [count(summary?.files.length ?? 0, "file")] : (summary?.media ?? []);
    const parts = [...kinds, count(streams, "stream"), damaged > 0 && `${damaged} damaged`];
    byId("game-name").textContent = name;
    byId("game-about").textContent = parts.filter(Boolean).join(" · ");
    const notes = [...(summary?.indexes ?? []), ...(summary?.notices ?? []).map(withPlace)];
    byId("notes").hidden = notes.length === 0;
    byId("notes-count").textContent = count(notes.length, "note");
    fill(byId("notes-list"), ...notes.slice(0, MOST_NOTES).map((note) => el("li", "", note)));
    this.builder.render();
  }
}
