// The editors that are typed in: a text, strings and a palette. What the engine cannot take yet stays as a draft.

import { button, byId, type Child, count, el, fill, sentence } from "./dom";
import { now } from "./engine";
import type { Game } from "./game";
import type { Item } from "./items";
import type { Bytes, Hit, Remark, Rgb, Translated } from "./protocol";
import { css } from "./thumbnails";

/** A text field turns a carriage return on its own into a line feed, so this letter stands for it. */
const RETURN = "␍";

/** The bytes that the editor shows, or null while it is changing them. */
let shown: Bytes | null | undefined;

/** Whether the user is in an editor that shows the asset as it is, so that it must not be drawn again. */
export function isBeingTyped(item: Item): boolean {
  const hasFocus = document.activeElement?.matches("#editor :is(textarea, input)") ?? false;
  return shown === null || (hasFocus && shown === item.bytes);
}

/** Takes `file` as a dropped file of that extension would be taken. It gives the failure, if there is one. */
function take(game: Game, item: Item, extension: string, file: string, key = item.path, typed?: string) {
  const { value, files } = game.offer(item, extension, new TextEncoder().encode(file));
  const { failure } = value.offers[0];
  shown = null;
  game.draft(key, failure ? typed : undefined);
  game.edit(files, key);
  shown = item.bytes;
  tellOf(game, item, failure);
  return failure;
}

function tellOf(game: Game, item: Item, failure: Remark | null): void {
  const advice = failure?.cures.includes("codePage") ? " Choose it above." : "";
  const discard = button("Discard the draft", () => {
    for (const key of game.draftsOf(item)) game.draft(key);
  });
  const hasDraft = game.draftsOf(item).length > 0;
  const why = failure ? `${sentence(failure.text)}${advice} ` : "";
  fill(
    byId("problem"),
    why,
    hasDraft && "Your typing is kept as a draft, and is not in the game. ",
    hasDraft && discard,
  );
}

function takeText(game: Game, item: Item, typed: string): void {
  take(game, item, ".txt", typed.replaceAll(RETURN, "\r"), item.path, typed);
}

function takeString(game: Game, item: Item, { place, original }: Translated, typed: string): Remark | null {
  const [context, id, translation] = [place, original, typed].map((words) => JSON.stringify(words));
  const file = `msgctxt ${context}\nmsgid ${id}\nmsgstr ${translation}\n`;
  return take(game, item, ".po", file, `${item.path}\n${place}`, typed);
}

function stringsOf(game: Game, item: Item): Translated[] {
  const { args, stores } = game.shelf([item]);
  return now("strings", { ...args, path: item.path }, stores).value;
}

/** Tries an asset's drafts again, as after a new code page. */
export function retryDrafts(game: Game, item: Item): void {
  const text = game.drafts.get(item.path);
  if (text !== undefined) takeText(game, item, text);
  for (const string of item.form.kind === "strings" ? stringsOf(game, item) : []) {
    const typed = game.drafts.get(`${item.path}\n${string.place}`);
    if (typed !== undefined) takeString(game, item, string, typed);
  }
  shown = undefined;
}

/** Selects a hit in the text that is shown, and scrolls to it. */
export function revealText({ text: [before, found] }: Hit): boolean {
  const fields = [...byId("editor").querySelectorAll("textarea")];
  const textOf = (field: HTMLTextAreaElement) => field.value || field.placeholder;
  const field = fields.find((it) =>
    textOf(it)
      .replace(/\s/g, " ")
      .includes(before + found),
  );
  if (!field) return false;
  const start =
    textOf(field)
      .replace(/\s/g, " ")
      .indexOf(before + found) + before.length;
  field.setSelectionRange(start, start + found.length);
  field.scrollTop = (field.scrollHeight * start) / textOf(field).length - field.clientHeight / 2;
  field.scrollIntoView({ block: "nearest" });
  return true;
}

export function text(game: Game, item: Item): Child[] {
  const [edited, old] = [undefined, game.work.reading.shipped].map((payloads) =>
    new TextDecoder("utf-8", { ignoreBOM: true })
      .decode(game.view(item, false, payloads).download)
      .replace(/\r(?!\n)/g, RETURN),
  );
  const value = game.drafts.get(item.path) ?? edited;
  const field = Object.assign(el("textarea", "well"), { value, spellcheck: false, ariaLabel: "Your text" });
  field.oninput = () => takeText(game, item, field.value);
  shown = item.bytes;
  tellOf(game, item, null);
  const original = Object.assign(el("pre", "well", old), { tabIndex: 0 });
  return [
    el("div", "half", el("span", "faint", "Original"), original),
    el("div", "half", el("span", "faint", "Yours"), field),
  ];
}

export function strings(game: Game, item: Item): Child[] {
  const roomOf = ({ bytes, room }: Translated) =>
    room === null ? "any length" : `${count(room - bytes, "byte")} left`;
  const row = (string: Translated, nth: number) => {
    const draft = game.drafts.get(`${item.path}\n${string.place}`);
    const room = el("span", "faint figure", draft === undefined ? roomOf(string) : "draft");
    const field = Object.assign(el("textarea"), {
      value: draft ?? string.translation,
      placeholder: string.original,
      rows: string.original.split("\n").length,
      ariaLabel: `Translation of ${string.original}`,
    });
    field.oninput = () => {
      const failure = takeString(game, item, string, field.value);
      room.textContent = failure ? "draft" : roomOf(stringsOf(game, item)[nth]);
    };
    return el("div", "string", el("span", "", string.original), field, room);
  };
  shown = item.bytes;
  tellOf(game, item, null);
  return [el("div", "well strings", ...stringsOf(game, item).map(row))];
}

export function palette(game: Game, item: Item): Child[] {
  const { colours } = game.view(item).value;
  const wells = colours.map((colour, index) => {
    const well = Object.assign(el("input"), {
      type: "color",
      value: css(colour),
      ariaLabel: `Colour ${index}`,
      title: `Colour ${index}`,
    });
    well.oninput = () => {
      colours[index] = (well.value.match(/\w\w/g) ?? []).map((part) => Number.parseInt(part, 16)) as Rgb;
      take(game, item, ".gpl", ["GIMP Palette", ...colours.map((it) => it.join(" "))].join("\n"));
    };
    // The machine may have fewer colours than the picker.
    well.onchange = () => {
      well.value = css(game.view(item).value.colours[index]);
    };
    return well;
  });
  shown = item.bytes;
  return [el("div", "well swatches", ...wells)];
}
