// Undo and redo, which go to what they change and say what that is.

import type { Assets } from "./assets";
import { byId } from "./dom";
import { fieldOf, revealField } from "./drafts";
import type { Game } from "./game";
import type { Item } from "./items";
import { tell } from "./status";
import { differences, type Work } from "./work";

/** The fields that are no part of the work, and so have the browser's own undo. */
const LOOKING = "#filter, #needle, #offset, .sieve";

/** The way that a key asks to go. A keyboard with other letters has them where QWERTY does. */
export function wayOf(event: KeyboardEvent): -1 | 1 | undefined {
  const letter = /^[a-z]$/i.test(event.key)
    ? event.key.toLowerCase()
    : event.code.replace("Key", "").toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (event.target as Element).matches(LOOKING)) return;
  if (letter === "z") return event.shiftKey ? 1 : -1;
  return letter === "y" ? 1 : undefined;
}

/** What differs between two works in words, and the asset that shows it. `changed` have other bytes. */
function changeOf(game: Game, [old, present]: Work[], changed: Item[]): [string, Item | undefined] {
  const rulesOf = ({ decisions }: Work) =>
    new Map(decisions.asset?.map((it) => [`${it.path}`, JSON.stringify(it)]));
  const ruled = game.find(`files/${differences(rulesOf(old), rulesOf(present))[0]}`);
  const drafted = game.find(differences(old.drafts, present.drafts)[0]?.split("\n")[0]);
  if (changed.length > 0)
    return [`the edit of ${changed[0].name}${changed.length > 1 ? " and more" : ""}`, changed[0]];
  if (drafted) return [`the draft in ${drafted.name}`, drafted];
  return ruled
    ? [`the change of how ${ruled.name} is read`, ruled]
    : ["the change of the settings", undefined];
}

/** Puts the caret in front of as much of `tail`, which lay behind it, as the field still ends with. */
function placeCaret(field: HTMLInputElement, tail: string): void {
  let behind = 0;
  while (behind < tail.length && tail.at(-1 - behind) === field.value.at(-1 - behind)) behind++;
  const caret = field.value.length - behind;
  field.setSelectionRange(caret, caret);
  field.focus();
}

export function takeStep(game: Game, assets: Assets, by: -1 | 1): void {
  const old = game.work;
  const bytes = new Map(game.items.map((item) => [item, item.bytes]));
  const active = document.activeElement as HTMLElement;
  const wasOnLevel = active.id === "level-map";
  const fields = [...document.querySelectorAll<HTMLInputElement>("[data-key]")];
  const tails = new Map(fields.map((it) => [it.dataset.key, it.value.slice(it.selectionEnd ?? 0)]));
  // A field with the focus keeps its text when the work changes.
  if (active.matches("input, textarea")) active.blur();
  const step = game.move(by);
  if (step) {
    const weight = (item: Item) =>
      Number(item === assets.selected) * 2 + Number(item.form.kind !== undefined);
    const changed = game.items
      .filter((item) => bytes.get(item) !== item.bytes)
      .sort((a, b) => weight(b) - weight(a));
    const [words, item] = changeOf(game, [old, game.work], changed);
    if (item && item !== assets.selected) assets.reveal(item);
    tell(`${by < 0 ? "Undid" : "Redid"} ${words}.`);
  }
  const key = step?.field ?? active.dataset.key;
  const field = key && (fieldOf(key) ?? revealField(game, key));
  if (field) placeCaret(field, tails.get(key) ?? "");
  else if (wasOnLevel) byId("level-map")?.focus();
  else if (active.isConnected) active.focus();
}
