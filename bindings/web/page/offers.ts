// The palettes and the tile sets that may be right, as thumbnails to choose from.

import { button, type Child, el } from "./dom";
import type { Game } from "./game";
import type { Item } from "./items";
import type { Form } from "./protocol";
import { readAs } from "./rules";
import { canvasOf } from "./thumbnails";
import { nameOf } from "./work";

const HINT = "Click the one that looks right, or drop a screenshot of the game on the page.";

function offerButton(game: Game, item: Item, shown: Form, label: string, take: () => void): HTMLElement {
  const offer = button("", take, "offer");
  offer.append(canvasOf(game.view({ ...item, form: { ...item.form, ...shown } }, true)));
  return Object.assign(offer, { ariaLabel: label });
}

function row(buttons: HTMLElement[]): Child {
  return (
    buttons.length > 0 &&
    el("div", "under", el("div", "toolbar offers", ...buttons), el("span", "faint", HINT))
  );
}

/** The first of some grey pictures in each of its likely palettes. They all take the one that is clicked. */
export function paletteOffers(game: Game, items: Item[]): Child {
  const [item] = items;
  const offers = !item || item.form.palette ? [] : (game.look.offers[item.path] ?? []);
  const buttons = offers.map(({ rule, colours }, nth) => {
    const take = () =>
      readAs(
        game,
        items.map((it) => [it, { palette: rule }, { palette: colours }]),
      );
    const title = typeof rule === "string" ? rule : "A palette that lies in other data";
    return Object.assign(offerButton(game, item, { palette: colours }, `Take palette ${nth + 1}`, take), {
      title,
    });
  });
  return row(buttons);
}

/** A map that has only numbers, with each of its likely tile sets. */
export function tileOffers(game: Game, item: Item): Child {
  const offers = [item.form.tiles ?? []].flat().length > 0 ? [] : (game.look.tile_offers[item.path] ?? []);
  const buttons = offers.map((tiles) => {
    const take = () => readAs(game, [[item, { tiles: tiles.map(nameOf) }, { tiles }]]);
    const title = tiles.map(nameOf).join(" and ");
    return Object.assign(offerButton(game, item, { tiles }, `Take the tiles of ${title}`, take), { title });
  });
  return row(buttons);
}
