// The controls for how the selected asset is read. Each change becomes a rule of rnc.toml.

import { button, byId, type Child, count, el, fill, offer } from "./dom";
import { choices } from "./engine";
import type { Game } from "./game";
import { KINDS } from "./generated";
import { fileName, type Item, isPicture } from "./items";
import type { Form, Kind } from "./protocol";
import { readAs } from "./rules";
import { tell } from "./status";
import { retryDrafts } from "./typing";

type Options = [unknown, string][];

const named = (all: Record<string, string>): Options => Object.entries(all);

const KIND_NAMES = Object.keys(KINDS).map((kind): Options[0] => [
  kind,
  kind[0].toUpperCase() + kind.slice(1),
]);
const LAYOUTS = named({
  rows: "Rows of pixels",
  planes: "Amiga planes",
  interleaved: "Interleaved planes",
  "whole-planes": "Planes of all tiles",
  words: "Atari ST planes",
  megadrive: "Mega Drive tiles",
  snes: "SNES tiles",
  gameboy: "Game Boy tiles",
  iff: "IFF",
});
const BANKS = named({ runs: "PC", planes: "Amiga" });
const DEPTHS: Options = [8, 15, 7, 6, 5, 4, 3, 2, 1].map((depth) => [depth, String(2 ** depth)]);
const TILES: Options = [
  [[0, 0], "None"],
  ...["8 × 8", "16 × 8", "16 × 16", "32 × 16", "32 × 32"].map((size): Options[0] => [
    size.split(" × ").map(Number),
    size,
  ]),
];
const MASKS = named({
  none: "None",
  clear: "1 is clear",
  solid: "1 is solid",
  "clear-last": "1 is clear, last",
  "solid-last": "1 is solid, last",
});
const COLOURS = named({
  vga: "VGA",
  rgb: "RGB",
  rgb4: "RGB, 4 bits",
  copper: "Copper list",
  amiga: "Amiga",
  atari: "Atari ST",
  megadrive: "Mega Drive",
  bgr15: "SNES, PlayStation",
  rgb15: "15-bit PC",
});
const SIGNS: Options = [
  [false, "Unsigned"],
  [true, "Signed"],
];

/** What a rule for similar files takes from one of them. Each keeps its own palette and index. */
const SHAPE = [
  "kind",
  "layout",
  "width",
  "height",
  "depth",
  "tile",
  "mask",
  "skip",
  "colours",
  "rate",
  "signed",
] as const;

let codePages: Options = [];
choices.then(({ code_pages }) => {
  codePages = [[null, "Not known"], ...code_pages.map((name): Options[0] => [name, name])];
});

function menu(label: string, options: Options, value: unknown, changed: (value: never) => void): HTMLElement {
  const field = Object.assign(el("select"), { name: label });
  const isListed =
    value === undefined || options.some(([option]) => JSON.stringify(option) === JSON.stringify(value));
  const all: Options = isListed
    ? options
    : [...options, [value, typeof value === "string" ? value : "Found in other data"]];
  offer(
    field,
    all.map(([option, text]) => [JSON.stringify(option), text]),
    JSON.stringify(value),
  );
  field.onchange = () => changed(JSON.parse(field.value) as never);
  return el("label", "", label, field);
}

/** A depth that the form can have, so that a new layout keeps all else. */
function suitableDepth(game: Game, item: Item, change: Form): number | undefined {
  return [item.form.depth, 4, 8, 2].find((depth) => {
    try {
      return depth && game.view({ ...item, form: { ...item.form, ...change, depth } }, true);
    } catch {
      return false;
    }
  });
}

function offerToSimilar(game: Game, item: Item): HTMLElement | false {
  const extension = item.name.match(/\.[^./]+$/)?.[0].toLowerCase() ?? "";
  const isSimilar = (it: Item) =>
    it !== item && it.shipped?.length === item.shipped?.length && it.name.toLowerCase().endsWith(extension);
  const ruled = game.decisions.asset?.findLast((rule) => rule.path === item.name);
  const shape: Form = Object.fromEntries(SHAPE.map((key) => [key, item.form[key]]));
  const similar = game.items.filter(isSimilar);
  const differs = (it: Item) => SHAPE.some((key) => `${it.form[key]}` !== `${shape[key]}`);
  const takesPalette = (it: Item) => !it.form.palette && typeof ruled?.palette === "string";
  const change = (it: Item): [Item, Form] => [
    it,
    takesPalette(it) ? { ...shape, palette: ruled?.palette } : shape,
  ];
  return (
    ruled !== undefined &&
    similar.some((it) => differs(it) || takesPalette(it)) &&
    button(`Apply to ${count(similar.length, "similar file")}`, () => readAs(game, similar.map(change)))
  );
}

function offerToPictures(game: Game, item: Item): HTMLElement | false {
  const grey = game.items.filter((it) => isPicture(it) && !it.form.palette && it.form.layout !== "iff");
  const apply = () =>
    readAs(
      game,
      grey.map((it) => [it, { palette: item.path }]),
    );
  return grey.length > 0 && button(`Use for ${count(grey.length, "picture")} with no palette`, apply);
}

/** What a width must be a multiple of. */
function widthStep({ layout = "rows", tile }: Form): number {
  return tile?.[0] || (({ rows: 1, words: 16 } as Record<string, number>)[layout] ?? 8);
}

/** The name first, since a narrow menu cuts off the end. */
function labelOf(item: Item): string {
  const folder = item.name.slice(0, -fileName(item).length - 1);
  return folder ? `${fileName(item)} in ${folder}` : item.name;
}

function codePageMenu(game: Game, item: Item): HTMLElement {
  const used = item.form["code-page"] ?? game.decisions["code-page"] ?? game.overview?.code_page;
  return menu("Code page", codePages, used, (value: string | null) => {
    const change = { "code-page": value ?? undefined };
    game.decide({ "code-page": value }, undefined, { [item.path]: { ...item.form, ...change } });
    retryDrafts(game, item);
    game.dispatchEvent(new Event("look"));
  });
}

/** With `isNew`, the asset was not shown before. */
export function showReading(game: Game, item: Item, isNew: boolean): void {
  const { form } = item;
  if (!isNew && document.activeElement?.matches("#reading [data-typed]")) return;
  const change = (keys: Form) => {
    const depth = keys.layout && form.kind === "picture" && suitableDepth(game, item, keys);
    try {
      // A height was right for the old shape alone.
      const height = "palette" in keys ? form.height : undefined;
      readAs(game, [[item, { ...keys, height, ...(depth ? { depth } : {}) }]]);
    } catch (error) {
      tell((error as Error).message, true);
    }
  };
  const choice = (label: string, key: keyof Form, options: Options, usual?: unknown) =>
    menu(label, options, form[key] ?? usual, (value) => change({ [key]: value }));
  const amount = (label: string, key: "width" | "skip" | "rate", placeholder: string) => {
    const field = Object.assign(el("input"), {
      name: label,
      type: "number",
      min: "0",
      max: "99999999",
      step: key === "width" ? widthStep(form) : 1,
      placeholder,
      value: form[key] ?? "",
    });
    field.oninput = () => field.toggleAttribute("data-typed", true);
    field.onchange = () => {
      field.toggleAttribute("data-typed", false);
      if (field.validity.stepMismatch)
        tell(`In this layout, the width must be a multiple of ${field.step}.`, true);
      else if (field.reportValidity()) change({ [key]: field.value ? field.valueAsNumber : undefined });
    };
    return el("label", "", label, field);
  };
  const assets = (isWanted: (it: Item) => boolean): Options => [
    ["", "None"],
    ...game.items.filter(isWanted).map((it): Options[0] => [it.path, labelOf(it)]),
  ];
  const palette = () =>
    choice(
      "Palette",
      "palette",
      assets((it) => it.form.kind === "palette" || (isPicture(it) && it.form.layout === "iff")),
    );
  const isPlanar = ["planes", "whole-planes", "interleaved", "words"].includes(form.layout ?? "");
  const depth = () =>
    choice(
      "Colours",
      "depth",
      DEPTHS,
      form.layout === "gameboy" ? 2 : (form.layout ?? "rows") === "rows" ? 8 : 4,
    );
  const mask = () => isPlanar && choice("Mask", "mask", MASKS);
  const controlsOf: Partial<Record<Kind, () => Child[]>> = {
    picture: () => [
      choice("Layout", "layout", LAYOUTS),
      ...(form.layout === "iff"
        ? []
        : [
            amount("Width", "width", "320"),
            depth(),
            (isPlanar || (form.layout ?? "rows") === "rows") && choice("Tiles", "tile", TILES),
            mask(),
            amount("Skip bytes", "skip", "0"),
            palette(),
          ]),
    ],
    sprites: () => [
      choice("Layout", "layout", BANKS),
      isPlanar && depth(),
      mask(),
      choice(
        "Index",
        "index",
        assets((it) => /\.tab$/i.test(it.name)),
      ),
      palette(),
    ],
    palette: () => [
      choice("Stored as", "colours", COLOURS),
      amount("Skip bytes", "skip", "0"),
      offerToPictures(game, item),
    ],
    sound: () =>
      form.layout
        ? []
        : [
            amount("Rate in Hz", "rate", "11025"),
            choice("Samples", "signed", SIGNS),
            amount("Skip bytes", "skip", "0"),
          ],
    text: () => [codePageMenu(game, item)],
    strings: () => [codePageMenu(game, item)],
  };
  const controls = controlsOf[form.kind ?? "bytes"]?.() ?? [];
  const focused =
    byId("reading").contains(document.activeElement) && (document.activeElement as HTMLInputElement).name;
  fill(
    byId("reading"),
    choice("Read as", "kind", KIND_NAMES, "bytes"),
    ...controls,
    offerToSimilar(game, item),
  );
  if (focused !== false)
    byId("reading")
      .querySelector<HTMLElement>(focused ? `[name="${focused}"]` : "select")
      ?.focus();
}
