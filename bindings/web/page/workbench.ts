// The screen of an open game. It keeps the map, the list, the inspector and the build dialog in step.

import { Assets } from "./assets";
import { Builder } from "./build";
import { byId, count, el, fill } from "./dom";
import { withPlace } from "./engine";
import type { Game } from "./game";
import { Inspector, saveAssets } from "./inspector";
import { GameMap } from "./map";
import { showSettings } from "./settings";
import { tell } from "./status";

const MOST_NOTES = 100;

export class Workbench {
  game?: Game;
  readonly assets = new Assets(() => this.showSelected());
  private readonly inspector = new Inspector();
  private readonly map = new GameMap((item) => this.assets.choose(item));
  private readonly builder = new Builder(() => {
    this.assets.refresh();
    this.inspector.renderMeter();
  });

  open(game: Game): void {
    this.game = game;
    const on = (change: string, react: () => void) =>
      game.addEventListener(change, () => this.game === game && react());
    on("items", () => {
      this.assets.reload();
      this.showSummary(game);
      showSettings(game);
    });
    on("edit", () => {
      tell("");
      this.builder.check();
      this.assets.update();
    });
    on("kept", () => this.showKept());
    byId("save-all").onclick = () => saveAssets(game, game.items);
    this.builder.open(game);
    this.inspector.showTab("edit");
    this.assets.open(game);
    this.showSummary(game);
    this.showKept();
  }

  showKept(): void {
    byId("unkept").hidden = !this.game?.isUnkept;
  }

  private showSelected(): void {
    const { selected, hits } = this.assets;
    if (!this.game) return;
    this.map.show(this.game, selected);
    this.inspector.show(this.game, selected, hits?.[selected?.path ?? ""] ?? []);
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
    const [warning] = summary?.notices.filter((it) => it.is_warning) ?? [];
    byId("first-warning").textContent = warning ? withPlace(warning) : "";
    this.builder.render();
  }
}
