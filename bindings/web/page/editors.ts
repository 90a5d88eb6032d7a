// Shows the selected asset by its kind.

import { button, byId, type Child, count, el, fill, select, sentence } from "./dom";
import { noteShown, showDrafts } from "./drafts";
import type { Game } from "./game";
import { type Item, isEdited } from "./items";
import { level } from "./level";
import { paletteOffers } from "./offers";
import { records } from "./records";
import { spriteControls } from "./sprites";
import { canvasOf, css, showing } from "./thumbnails";
import { palette, strings, text } from "./typing";

let showsOld = false;

function picture(game: Game, item: Item): Child[] {
  const hasOld = [item, game.find(item.form.palette)].some((it) => it && isEdited(it));
  const view = game.view(item, false, hasOld && showsOld ? game.work.reading.shipped : undefined);
  const canvas = canvasOf(view);
  const { width, height, colours, sprites } = view.value;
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
  const stage = Object.assign(el("div", "well stage", canvas), { tabIndex: 0 });
  const redraw = () => {
    const { scrollLeft, scrollTop } = stage;
    showEditor(game, item);
    byId("picture").parentElement?.scrollTo(scrollLeft, scrollTop);
  };
  const flip = button("Show the original", () => {
    showsOld = !showsOld;
    redraw();
    byId("flip").focus();
  });
  Object.assign(flip, { id: "flip", ariaPressed: String(showsOld) });
  const inColours = colours.length > 0 && `, ${count(colours.length, "colour")}`;
  const size = el("span", "faint figure", `${width} × ${height}`, inColours);
  return [
    paletteOffers(game, [item]),
    stage,
    spriteControls(game, item, canvas, sprites, redraw),
    el("div", "toolbar under", hasOld && flip, el("div", "chips", ...chips), size),
  ];
}

function sound(game: Game, item: Item): Child[] {
  game.view(item);
  return [
    el("div", "half", el("span", "faint", "Original"), showing(game, item, game.work.reading.shipped)),
    isEdited(item) && el("div", "half", el("span", "faint", "Yours"), showing(game, item)),
  ];
}

function unknown(game: Game): Child[] {
  const words = game.isLookedAt
    ? "What it holds is not known. Choose how to read it, or look at it as hex."
    : "What it holds is still being found out.";
  return [el("p", "faint", words)];
}

/** With `isNew`, the asset was not shown before. */
export function showEditor(game: Game, item: Item, isNew = false): void {
  const editors = {
    picture,
    sprites: picture,
    map: level,
    records,
    text,
    strings,
    palette,
    sound,
    bytes: unknown,
  };
  showsOld &&= !isNew;
  fill(byId("problem"));
  byId("editor").className = item.form.kind ?? "bytes";
  try {
    fill(byId("editor"), ...editors[item.form.kind ?? "bytes"](game, item));
    showDrafts(game, item);
    noteShown(game, item);
  } catch (error) {
    fill(byId("editor"));
    fill(byId("problem"), `It cannot be read this way. ${sentence((error as Error).message)}`);
  }
}
