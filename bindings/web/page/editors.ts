// Shows the selected asset by its kind, and lets the user change a text or a palette in place.

import { button, byId, type Child, count, el, fill, select, sentence } from "./dom";
import { now } from "./engine";
import { type Game, type Item, isEdited, isPicture } from "./game";
import type { Rgb } from "./protocol";
import { canvasOf, css, showing } from "./thumbnails";

/** A text field turns a carriage return on its own into a line feed, so this letter stands for it. */
const RETURN = "␍";

const problem = byId("problem");
let showsOld = false;

/** Takes `text` as a dropped file of that extension would be taken. */
function take(game: Game, item: Item, extension: string, text: string): void {
  const { forms, stores } = game.shelf([item]);
  const given = new Map([[`${item.name}.${extension}`, new TextEncoder().encode(text)]]);
  const { value, files } = now("review", { forms, selected: null, nearest: false }, { ...stores, given });
  const { failure } = value.offers[0];
  const advice = failure?.cures.includes("codePage") ? " Choose it above." : "";
  problem.textContent = failure ? `${sentence(failure.text)} This text is not taken yet.${advice}` : "";
  game.edit(files, true);
}

function text(game: Game, item: Item): Child[] {
  const [edited, old] = [undefined, game.unedited(item)].map((edits) =>
    new TextDecoder("utf-8", { ignoreBOM: true })
      .decode(game.view(item, false, edits).download)
      .replace(/\r(?!\n)/g, RETURN),
  );
  const field = Object.assign(el("textarea", "well"), {
    value: edited,
    spellcheck: false,
    ariaLabel: "Your text",
  });
  field.oninput = () => take(game, item, "txt", field.value.replaceAll(RETURN, "\r"));
  const original = Object.assign(el("pre", "well", old), { tabIndex: 0 });
  return [
    el("div", "half", el("span", "faint", "Original"), original),
    el("div", "half", el("span", "faint", "Yours"), field),
  ];
}

function palette(game: Game, item: Item): Child[] {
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
      take(game, item, "gpl", ["GIMP Palette", ...colours.map((it) => it.join(" "))].join("\n"));
    };
    // The machine may have fewer colours than the picker.
    well.onchange = () => {
      well.value = css(game.view(item).value.colours[index]);
    };
    return well;
  });
  return [el("div", "well swatches", ...wells)];
}

function picture(game: Game, item: Item): Child[] {
  const hasOld =
    isEdited(item) || [item.form.palette].some((path) => game.edited.some((it) => it.path === path));
  const view = game.view(item, false, hasOld && showsOld ? game.unedited(item) : undefined);
  const [canvas, { width, height, colours }] = [canvasOf(view), view.value];
  const zoom = Number(select("zoom").value);
  Object.assign(canvas, {
    id: "picture",
    role: "img",
    ariaLabel: item.name,
    className: zoom ? "" : "fitted",
  });
  if (zoom) canvas.style.width = `${width * zoom}px`;
  const chips = colours.map((colour, index) => {
    const chip = Object.assign(el("span"), { title: `${index}: ${css(colour)}` });
    chip.style.background = css(colour);
    return chip;
  });
  const flip = button("Show the original", () => {
    showsOld = !showsOld;
    showEditor(game, item);
    byId("flip").focus();
  });
  Object.assign(flip, { id: "flip", ariaPressed: String(showsOld) });
  const size = el(
    "span",
    "faint figure",
    `${width} × ${height}`,
    colours.length > 0 && `, ${count(colours.length, "colour")}`,
  );
  return [
    Object.assign(el("div", "well stage", canvas), { tabIndex: 0 }),
    el("div", "toolbar under", hasOld && flip, el("div", "chips", ...chips), size),
  ];
}

function sounds(game: Game, item: Item): Child[] {
  game.view(item);
  const versions = Object.entries({ Original: game.unedited(item), Yours: undefined }).slice(
    0,
    isEdited(item) ? 2 : 1,
  );
  return versions.map(([label, edits]) =>
    el("div", "half", el("span", "faint", label), showing(game, item, edits)),
  );
}

/** With `isNew`, the asset was not shown before. */
export function showEditor(game: Game, item: Item, isNew = false): void {
  const editor = isPicture(item) ? picture : { text, palette, sound: sounds }[item.form.kind as string];
  showsOld &&= !isNew;
  problem.textContent = "";
  byId("editor").className = item.form.kind ?? "bytes";
  try {
    fill(
      byId("editor"),
      ...(editor?.(game, item) ?? [
        el("p", "faint", "What it holds is not known. Choose how to read it, or look at it as hex."),
      ]),
    );
  } catch (error) {
    fill(byId("editor"));
    problem.textContent = `It cannot be read this way. ${sentence((error as Error).message)}`;
  }
}
