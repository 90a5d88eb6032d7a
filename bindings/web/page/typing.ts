// The editors that are typed in: a text, strings and a palette.

import { byId, type Child, count, el } from "./dom";
import { RETURN, takeFile, takeTyped } from "./drafts";
import type { Game } from "./game";
import type { Item } from "./items";
import type { Hit, Rgb, Translated } from "./protocol";
import { css } from "./thumbnails";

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
  field.closest(".string")?.scrollIntoView({ block: "center" });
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
  field.dataset.key = item.path;
  field.oninput = () => takeTyped(game, item, item.path, field.value);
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
    const key = `${item.path}\n${string.place}`;
    const draft = game.drafts.get(key);
    const room = el("span", "faint figure", draft === undefined ? roomOf(string) : "draft");
    const field = Object.assign(el("textarea"), {
      value: draft ?? string.translation,
      placeholder: string.original,
      rows: string.original.split("\n").length,
      ariaLabel: `Translation of ${string.original}`,
    });
    field.dataset.key = key;
    field.oninput = () => {
      const failure = takeTyped(game, item, key, field.value);
      room.textContent = failure ? "draft" : roomOf(game.forEditor("strings", item).value[nth]);
    };
    return el("div", "string", el("span", "", string.original), field, room);
  };
  return [el("div", "well strings", ...game.forEditor("strings", item).value.map(row))];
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
      takeFile(
        game,
        item,
        ".gpl",
        ["GIMP Palette", ...colours.map((it) => it.join(" "))].join("\n"),
        item.path,
      );
    };
    // The machine may have fewer colours than the picker.
    well.onchange = () => {
      well.value = css(game.view(item).value.colours[index]);
    };
    return well;
  });
  return [el("div", "well swatches", ...wells)];
}
