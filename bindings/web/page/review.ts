// Shows what dropped files would change, and asks before it takes them.

import type { Assets } from "./assets";
import { type Child, count, el, number, sentence } from "./dom";
import { ask } from "./engine";
import { current, type Edits, type Game, type Item, isPicture } from "./game";
import type { Offer } from "./protocol";
import { attempt, question } from "./status";
import { showing } from "./thumbnails";

/** More previews than this would take long, and say nothing more to a reader. */
const MOST_SHOWN = 24;

function difference(game: Game, item: Item, edits: Edits): string {
  const [old, edited] = [current(item), edits.get(item.path) ?? current(item)];
  if (isPicture(item)) {
    try {
      const [a, b] = [undefined, edits].map(
        (it) => new Uint32Array(game.view(item, false, it).download.buffer),
      );
      if (a.length === b.length)
        return `It changes ${count(a.filter((pixel, at) => pixel !== b[at]).length, "pixel")}.`;
    } catch {
      // Bytes that are no such picture are told of by their length.
    }
  }
  return old.length === edited.length
    ? `It changes ${count(old.filter((byte, at) => byte !== edited[at]).length, "byte")}.`
    : `It goes from ${number(old.length)} to ${count(edited.length, "byte")}.`;
}

function row(game: Game, { asset, files, is_guess, failure }: Offer, edits: Edits): Child {
  const item = game.find(asset);
  if (!item) return;
  const title = el(
    "p",
    "",
    el("strong", "", item.name),
    ` from ${files.length > 1 ? count(files.length, "file") : files[0]}`,
  );
  if (failure) return el("div", "callout error", title, el("p", "", sentence(failure.text)));
  const figures = Object.entries({ Now: undefined, New: edits }).map(([label, payloads]) =>
    el("figure", "", showing(game, item, payloads), el("figcaption", "faint", label)),
  );
  const doubt =
    is_guess && el("p", "", "No asset has its name, so it would replace the one that is selected.");
  return el(
    "div",
    `callout ${is_guess ? "warning" : "good"}`,
    title,
    doubt,
    el("p", "", difference(game, item, edits)),
    ...figures,
  );
}

/** Gives "game" if the user wants to open the files as a game. */
export async function review(
  game: Game,
  given: Map<string, File>,
  assets: Assets,
  nearest = false,
): Promise<string> {
  const { forms, stores } = game.shelf();
  const args = { forms, selected: assets.selected?.path || null, nearest };
  const reply = await attempt("Reading", (watch) => ask("review", args, { ...stores, given }, watch));
  if (!reply) return "";
  const { offers, others } = reply.value;
  const [failed, good] = [offers.filter((it) => it.failure), offers.filter((it) => it.changes.length > 0)];
  const [shown, untouched] = [[...failed, ...good], offers.length - failed.length - good.length];
  const body = [
    ...shown.slice(0, MOST_SHOWN).map((offer) => row(game, offer, reply.files)),
    shown.length > MOST_SHOWN && el("p", "", `There are ${number(shown.length - MOST_SHOWN)} more.`),
    untouched > 0 && el("p", "", `${count(untouched, "asset")} would not change.`),
    others.length > 0 &&
      el(
        "p",
        "",
        `No asset has the name of ${others[0]}${others.length > 1 ? `, or of ${count(others.length - 1, "other file")}` : ""}.`,
      ),
  ];
  const isKnown = good.some((it) => !it.is_guess);
  const accept: [string, string] | false = good.length > 0 && ["take", `Take ${count(good.length, "edit")}`];
  const answer = await question(isKnown ? "Take these edits?" : "What is this for?", body, [
    !nearest &&
      failed.some((it) => it.failure?.cures.includes("nearest")) && ["nearest", "Use the nearest colours"],
    isKnown && accept,
    ["", "Cancel"],
    !isKnown && accept,
    ![...given.keys()].every((name) => /\.(png|wav|gpl|bmp|gif)$/i.test(name)) && ["game", "Open as a game"],
  ]);
  if (answer === "nearest") return review(game, given, assets, true);
  if (answer === "take") {
    game.edit(reply.files);
    assets.choose(game.find(good[0].asset));
  }
  return answer;
}
