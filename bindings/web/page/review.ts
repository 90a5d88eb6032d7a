// Shows what dropped files would change, and asks before it takes them.

import type { Assets } from "./assets";
import { type Child, count, el, number, sentence } from "./dom";
import { ask, withPlace } from "./engine";
import type { Game } from "./game";
import { gameOf, type Place } from "./intake";
import { type Item, isEdited, isPicture } from "./items";
import { isAnotherGame } from "./opening";
import type { Bytes, Leniency, Proposal } from "./protocol";
import { withRules } from "./rules";
import { changedSprites, chosenSprite } from "./sprites";
import { attempt, question, tell } from "./status";
import { showing } from "./thumbnails";
import { type Edits, editPath } from "./work";

/** More previews than this would take long, and say nothing more to a reader. */
const MOST_SHOWN = 24;

/** So many letters are shown in front of a text's first change. */
const LEAD = 60;

const MERGES = "Each string that it has replaces yours, and your other translations stay.";

const PICTURE = /\.(png|bmp|gif|jpe?g|webp)$/i;

/** What is an edit or a mistaken one, and so no game. */
const EDIT = /\.(png|bmp|gif|jpe?g|webp|wav|flac|ogg|mp3|gpl|po|tmx|csv|xlsx|ods)$/i;

export interface Drop extends Place {
  given: Map<string, File>;
}

function difference(game: Game, item: Item, edits: Edits): string {
  const { reading } = game.work;
  const old = (game.work.edits.get(editPath(reading, item.whole)) ??
    reading.shipped.get(item.whole)) as Bytes;
  const edited = edits.get(item.whole) ?? old;
  if (isPicture(item)) {
    try {
      const [a, b] = [undefined, edits].map(
        (it) => new Uint32Array(game.view(item, false, it).download.buffer),
      );
      const changed = a.filter((pixel, at) => pixel !== b[at]);
      if (a.length === b.length) return `It changes ${count(changed.length, "pixel")}.`;
    } catch {
      // Bytes that are no such picture are told of by their length.
    }
  }
  return old.length === edited.length
    ? `It changes ${count(old.filter((byte, at) => byte !== edited[at]).length, "byte")}.`
    : `It goes from ${number(old.length)} to ${count(edited.length, "byte")}.`;
}

/** The asset now and with the edits. Of a bank or a text, that is the part that changes. */
function previews(game: Game, item: Item, edits: Edits): HTMLElement[] {
  const { kind } = item.form;
  try {
    const views = () => [undefined, edits].map((payloads) => game.view(item, false, payloads));
    if (kind === "sprites") {
      const both = views();
      const changed = (nth: number) => changedSprites(both[nth], both[1 - nth]).slice(0, MOST_SHOWN);
      return [0, 1].map((nth) => el("div", "sprites", ...changed(nth)));
    }
    if (kind === "text" || kind === "strings") {
      const [a, b] = views().map(({ download }) => new TextDecoder().decode(download));
      const first = `${a}\0`.split("").findIndex((letter, at) => letter !== b[at]);
      return [a, b].map((text) =>
        el("div", "thumb text", text.slice(Math.max(0, first - LEAD), first + 4 * LEAD)),
      );
    }
  } catch {
    // A thumbnail shows that it cannot be read.
  }
  return [showing(game, item), showing(game, item, edits)];
}

function row(game: Game, { asset, files, is_guess, failure, remarks }: Proposal, edits: Edits): Child {
  const item = game.find(asset);
  if (!item) return;
  const from = ` from ${files.length > 1 ? count(files.length, "file") : files[0]}`;
  const title = el("p", "", el("strong", "", item.name), from);
  if (failure) return el("div", "callout error", title, el("p", "", sentence(failure.text)));
  const figures = previews(game, item, edits).map((preview, nth) =>
    el("figure", "", preview, el("figcaption", "faint", ["Now", "New"][nth])),
  );
  const lines = [
    is_guess && "No asset has its name, so it would go into this one.",
    isEdited(item) &&
      (item.form.kind === "strings" ? MERGES : "It replaces what you have made of this asset."),
    game.draftsOf(item).length > 0 && "Your drafts in it go, and Undo brings them back.",
    ...remarks.map(sentence),
    difference(game, item, edits),
  ];
  const tone = is_guess ? "warning" : "good";
  return el("div", `callout ${tone}`, title, ...lines.map((line) => line && el("p", "", line)), ...figures);
}

/** Colours what screenshots show, and goes to it. */
async function useScreenshots(game: Game, given: Map<string, File>, assets: Assets): Promise<string> {
  const found = await attempt("Looking for the screenshot", (watch) => game.detect(watch, given));
  const [first] = found?.rules ?? [];
  if (found && first) {
    game.decide({ asset: withRules(game, found.rules) }, undefined, found.forms);
    assets.reveal(game.find(`files/${[first.path].flat()[0]}`));
  }
  if (found) tell(found.report.notices.map((notice) => sentence(withPlace(notice))).join("\n"), !first);
  return "";
}

/** A PNG with no number is meant for the sprite that was clicked. */
function named(given: Map<string, File>, selected?: Item): Map<string, File> {
  const [[name, file]] = given;
  const sprite = chosenSprite(selected);
  const isForSprite =
    sprite && given.size === 1 && /^[^/.]*\.png$/i.test(name) && !/^\d+( \(\d+\))?\./.test(name);
  return isForSprite ? new Map([[`${selected?.name}${sprite}`, file]]) : given;
}

/** Any picture that the browser can read, as a PNG that fills an asset. What stands out at the sides is cut off. */
async function fitted(game: Game, item: Item, file: File): Promise<Map<string, File>> {
  const { width, height } = game.view(item).value;
  const photo = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is no picture that this browser can read.`);
  });
  const scale = Math.max(width / photo.width, height / photo.height);
  const [wide, high] = [photo.width * scale, photo.height * scale];
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.drawImage(photo, (width - wide) / 2, (height - high) / 2, wide, high);
  return new Map([[`${item.name}.png`, new File([await canvas.convertToBlob()], file.name)]]);
}

/** Takes the offers as one step. */
function accept(game: Game, offers: Proposal[], payloads: Edits, assets: Assets): void {
  const items = offers.flatMap((offer) => game.find(offer.asset) ?? []);
  const along = offers.map(({ asset, brought }) => [
    asset,
    [...(game.work.brought[asset] ?? []), ...brought],
  ]);
  game.step({
    edits: game.editsWith(payloads),
    drafts: game.draftsWith(items.flatMap((item) => game.draftsOf(item))),
    brought: { ...game.work.brought, ...Object.fromEntries(along) },
  });
  assets.choose(items[0]);
}

/** Gives "game" if the files are to be opened as a game. */
export async function review(
  game: Game,
  drop: Drop,
  assets: Assets,
  leniency: Leniency = {},
): Promise<string> {
  const target = game.find(drop.asset) ?? assets.selected;
  const given = drop.isOnGallery ? drop.given : named(drop.given, target);
  const { args, stores } = game.shelf();
  const request = { ...args, ...leniency, selected: target?.path || null };
  const reply = await attempt("Reading", (watch) => ask("review", request, { ...stores, given }, watch));
  if (!reply) return "";
  const { offers, others } = reply.value;
  const hasNames = offers.some((offer) => !offer.is_guess);
  const are = (pattern: RegExp) => [...given.keys()].every((name) => pattern.test(name));
  const mayBeScreenshots = !hasNames && are(/\.(png|bmp)$/i);
  if (mayBeScreenshots && drop.isOnGallery && !drop.asset) return useScreenshots(game, given, assets);
  const mayBeGame = !are(EDIT);
  if (mayBeGame && (await attempt("Reading", (watch) => isAnotherGame(gameOf(given), hasNames, watch))))
    return "game";

  const failed = offers.filter((offer) => offer.failure);
  const good = offers.filter((offer) => offer.would_change);
  const shown = [...failed, ...good];
  const more = others.length > 1 ? `, or of ${count(others.length - 1, "other file")}` : "";
  const body = [
    ...shown.slice(0, MOST_SHOWN).map((offer) => row(game, offer, reply.files)),
    shown.length > MOST_SHOWN && el("p", "", `There are ${number(shown.length - MOST_SHOWN)} more.`),
    offers.length > shown.length &&
      el("p", "", `${count(offers.length - shown.length, "asset")} would not change.`),
    others.length > 0 && el("p", "", `No asset has the name of ${others[0]}${more}.`),
  ];
  const isKnown = good.some((offer) => !offer.is_guess);
  const take: [string, string] | false = good.length > 0 && ["take", `Take ${count(good.length, "edit")}`];
  const cures = failed.flatMap((offer) => offer.failure?.cures ?? []);
  const misfit = given.size === 1 && are(PICTURE) && cures.length === 0 && game.find(failed[0]?.asset);
  const mayBeFitted = misfit && isPicture(misfit) && misfit.form.kind !== "sprites";
  const answer = await question(isKnown ? "Take these edits?" : "What is this for?", body, [
    !leniency.nearest && cures.includes("nearest") && ["nearest", "Use the nearest colours"],
    !leniency.new_palette && cures.includes("newPalette") && ["new_palette", "Use its own palette"],
    isKnown && take,
    ["", "Cancel"],
    mayBeFitted === true && ["fit", "Fit it to the picture"],
    !isKnown && take,
    mayBeScreenshots && ["screenshot", "It is a screenshot"],
    mayBeGame && ["game", "Open as a game"],
  ]);
  if (answer === "nearest" || answer === "new_palette") return review(game, drop, assets, { [answer]: true });
  if (answer === "screenshot") return useScreenshots(game, given, assets);
  if (answer === "fit" && misfit) {
    return review(game, { given: await fitted(game, misfit, [...given.values()][0]) }, assets);
  }
  if (answer === "take") accept(game, good, reply.files, assets);
  return answer;
}
