// Brings a mod, or other settings, into the open game as one step.

import { el, same } from "./dom";
import type { Game } from "./game";
import { attempt, question } from "./status";
import { DECISIONS } from "./storage";
import { carried, listed, read } from "./work";

export async function openMod(game: Game, file: File): Promise<void> {
  const zip = new Uint8Array(await file.arrayBuffer());
  const opened = await attempt(`Opening ${file.name}`, (watch) => read(game.source, game.toml, zip, watch));
  if (!opened) return;
  const mine = carried(game.work, opened.reading);
  const edited = new Set(game.withTied([...mine.keys()]));
  const isClash = (path: string) => edited.has(path) && !same(mine.get(path), opened.edits.get(path));
  const clashes = game.withTied([...opened.edits.keys()].filter(isClash));
  if (clashes.length > 0) {
    const what = el("p", "", `It changes ${listed(clashes)}, which you have edited too.`);
    const answer = await question(
      `Whose edit stays, yours or that of ${file.name}?`,
      [what],
      [
        ["mine", "Keep mine"],
        ["theirs", "Take the mod's"],
        ["", "Cancel"],
      ],
    );
    if (!answer) return;
    for (const path of clashes) (answer === "mine" ? opened.edits : mine).delete(path);
  }
  game.step({
    reading: opened.reading,
    decisions: opened.decisions,
    edits: new Map([...mine, ...opened.edits]),
  });
}

/** Reads the game again by the text of an rnc.toml. */
export function useSettings(game: Game, text: string): Promise<void> {
  return attempt("Reading the game", async (watch) => {
    const { reading, decisions } = await read(game.source, text, undefined, watch);
    const edits = carried(game.work, reading);
    game.step({ reading, decisions, edits, drafts: game.draftsWith([DECISIONS]) });
  });
}
