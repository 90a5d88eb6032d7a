// Takes what is typed into an editor, as a dropped file would be taken. What the engine cannot take yet stays as a draft.

import { button, byId, count, el, fill, sentence } from "./dom";
import type { Game } from "./game";
import { type Item, isEdited } from "./items";
import type { Bytes, Remark } from "./protocol";
import type { Edits, Work } from "./work";

/** A text field turns a carriage return on its own into a line feed, so this letter stands for it. */
export const RETURN = "␍";

const MOST_LISTED = 3;

/** What the editor shows, or null while it is changing that itself. */
let shown: { work: Work; forms: string } | null | undefined;

/** The key of the field that the next editor is to show, whatever page or filter it has. */
export let wantedField: string | undefined;

const formsOf = (game: Game, item: Item) => JSON.stringify(game.shelf([item]).args.forms);

export function noteShown(game: Game, item: Item): void {
  shown = { work: game.work, forms: formsOf(game, item) };
}

/** Whether the user is in an editor that shows the asset as it is, so that it must not be drawn again. */
export function isInUse(game: Game, item: Item): boolean {
  if (shown === null) return true;
  const hasFocus = byId("editor").contains(document.activeElement) && wantedField === undefined;
  return hasFocus && shown?.work === game.work && shown.forms === formsOf(game, item);
}

export function fieldOf(key?: string): HTMLInputElement | undefined {
  return [...document.querySelectorAll<HTMLInputElement>("[data-key]")].find((it) => it.dataset.key === key);
}

/** Draws the editor again so that it has this field, and gives that. */
export function revealField(game: Game, key: string): HTMLInputElement | undefined {
  wantedField = key;
  game.dispatchEvent(new Event("look"));
  wantedField = undefined;
  return fieldOf(key);
}

type Outcome = { payloads: Edits; failure: Remark | null };

function outcomeOf(game: Game, item: Item, suffix: string, file: string | Bytes): Outcome {
  const { value, files } = game.offer(
    item,
    suffix,
    typeof file === "string" ? new TextEncoder().encode(file) : file,
  );
  return { payloads: files, failure: value.offers[0].failure };
}

/** What it would do to have `typed` in the field of this key. */
function tried(game: Game, item: Item, key: string, typed: string): Outcome {
  const [, place] = key.split("\n");
  try {
    if (item.form.kind === "text") return outcomeOf(game, item, ".txt", typed.replaceAll(RETURN, "\r"));
    if (item.form.kind === "records") {
      const [suffix, ...cell] = JSON.parse(place);
      return outcomeOf(game, item, suffix, game.forEditor("cell", item, { cell, typed }).download);
    }
    const original = game.forEditor("strings", item).value.find((it) => it.place === place)?.original;
    const [context, id, translation] = [place, original, typed].map((words) => JSON.stringify(words));
    return outcomeOf(game, item, ".po", `msgctxt ${context}\nmsgid ${id}\nmsgstr ${translation}\n`);
  } catch {
    const text = "the asset is no longer read in the way that it was typed for";
    return { payloads: new Map(), failure: { place: "", text, cures: [] } };
  }
}

/** Takes a step that the editor shows already. */
function fromEditor(game: Game, item: Item, change: Partial<Work>, field?: string): void {
  shown = null;
  game.step(change, field);
  noteShown(game, item);
  showDrafts(game, item);
}

/** Takes a whole file from an editor, and gives the failure if there is one. */
export function takeFile(
  game: Game,
  item: Item,
  suffix: string,
  file: string,
  field?: string,
): Remark | null {
  const { payloads, failure } = outcomeOf(game, item, suffix, file);
  if (payloads.size > 0) fromEditor(game, item, { edits: game.editsWith(payloads) }, field);
  return failure;
}

/** While it cannot be taken, the game has what it had before the user began to type. */
export function takeTyped(game: Game, item: Item, key: string, typed: string): Remark | null {
  const { payloads, failure } = tried(game, item, key, typed);
  const edits = failure ? game.history?.before(key).edits : game.editsWith(payloads);
  fromEditor(game, item, { edits, drafts: game.draftsWith([key], failure ? [[key, typed]] : []) }, key);
  return failure;
}

/** Says of each of an asset's drafts why it is one. */
export function showDrafts(game: Game, item: Item): void {
  const keys = game.draftsOf(item);
  const line = (key: string) => {
    const { failure } = tried(game, item, key, game.drafts.get(key) ?? "");
    const advice = failure?.cures.includes("codePage") ? " Choose it above." : "";
    const go = key !== item.path && button("Go to it", () => revealField(game, key)?.focus());
    const why = failure ? sentence(failure.text) + advice : "It would fit now, so type in it again.";
    return el(
      "span",
      "draft",
      `${why} `,
      go,
      button("Discard the draft", () => game.draft(key)),
    );
  };
  fill(
    byId("problem"),
    keys.length > 0 && "Your typing is kept as a draft, and is not in the game.",
    ...keys.slice(-MOST_LISTED).map(line),
    keys.length > MOST_LISTED && `There are ${count(keys.length, "draft")} in all.`,
  );
}

/** What a user has typed into an asset, by the key of each field. */
function typedIn(game: Game, item: Item): [string, string][] {
  if (item.form.kind === "text") {
    return [[item.path, new TextDecoder().decode(game.view(item).download).replace(/\r(?!\n)/g, RETURN)]];
  }
  const translated = game.forEditor("strings", item).value.filter((it) => it.translation);
  return translated.map((it) => [`${item.path}\n${it.place}`, it.translation]);
}

/** Lets `change` give some assets other letters. What was typed into them is taken again, or becomes a draft. */
export function withNewLetters(game: Game, items: Item[], change: (field: string) => void): void {
  const field = "code page";
  const hasWords = (it: Item) =>
    isEdited(it) && it.form.kind !== "records" && it.form["code-page"] !== undefined;
  for (const item of items.filter(hasWords)) {
    const typed = new Map(typedIn(game, item));
    for (const key of game.draftsOf(item)) typed.set(key, game.drafts.get(key) ?? "");
    game.revert(item, field);
    game.step({ drafts: game.draftsWith([], [...typed]) }, field);
  }
  change(field);
  for (const item of items) {
    for (const key of game.draftsOf(item)) {
      const { payloads, failure } = tried(game, item, key, game.drafts.get(key) ?? "");
      if (!failure) game.step({ edits: game.editsWith(payloads), drafts: game.draftsWith([key]) }, field);
    }
  }
}
