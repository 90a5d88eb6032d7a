// The controls for how the selected asset is read. Each change becomes a rule of rnc.toml.

import { button, byId, type Child, count, el, fill, offer } from "./dom";
import { withNewLetters } from "./drafts";
import { choices } from "./engine";
import type { Game } from "./game";
import { KINDS } from "./generated";
import { fileName, type Item, isPicture } from "./items";
import type { Form, Kind } from "./protocol";
import { readAs } from "./rules";
import { openBuild } from "./settings";
import { tell } from "./status";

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
  mastersystem: "Master System tiles",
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
  aga: "Amiga AGA",
  rgb48: "A word for each channel",
  mastersystem: "Master System",
  gamegear: "Game Gear",
  n64: "N64",
  bgr15: "SNES, PlayStation",
  rgb15: "15-bit PC",
});
const CELLS = named({ u8: "1 byte", u16be: "2 bytes, Amiga", u16le: "2 bytes, PC", u32be: "4 bytes, Amiga" });
const ORDERS = named({ rows: "Rows", columns: "Columns" });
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

/** A value that a menu does not list. */
function describe(value: unknown): string {
  const names = [value].flat();
  const isNamed = names.every((it) => typeof it === "string" && !it.startsWith("#"));
  return isNamed ? names.map((it) => `${it}`.split("/").pop()).join(" and ") : "Found in other data";
}

function menu(label: string, options: Options, value: unknown, changed: (value: never) => void): HTMLElement {
  const field = Object.assign(el("select"), { name: label });
  const isListed =
    value === undefined || options.some(([option]) => JSON.stringify(option) === JSON.stringify(value));
  const all: Options = isListed ? options : [...options, [value, describe(value)]];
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
  // A palette in its own payload is for no other picture.
  const { palette } = ruled ?? {};
  const isShared = typeof palette === "string" || Array.isArray(palette) || palette?.in !== undefined;
  const takesPalette = (it: Item) => !it.form.palette && isShared;
  const change = (it: Item): [Item, Form, Form?] =>
    takesPalette(it) ? [it, { ...shape, palette }, { palette: item.form.palette }] : [it, shape];
  return (
    ruled !== undefined &&
    !["map", "records"].includes(item.form.kind ?? "") &&
    similar.some((it) => differs(it) || takesPalette(it)) &&
    button(`Apply to ${count(similar.length, "similar file")}`, () => readAs(game, similar.map(change)))
  );
}

function offerToPictures(game: Game, item: Item): HTMLElement | false {
  const grey = game.items.filter(
    (it) => isPicture(it) && it.form.kind !== "map" && !it.form.palette && it.form.layout !== "iff",
  );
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

/** It changes the game's code page, unless a profile or a rule gives the asset one of its own. */
function codePageMenu(game: Game, item: Item): HTMLElement {
  const ofGame = game.decisions["code-page"] ?? undefined;
  const used = item.form["code-page"] ?? ofGame ?? game.overview?.code_page ?? undefined;
  return menu("Code page", codePages, used, (value: string | null) => {
    const change = { "code-page": value ?? undefined };
    if (used !== ofGame) {
      withNewLetters(game, [item], (field) => readAs(game, [[item, change]], field));
      return;
    }
    const hasIt = (it: Item) =>
      KINDS[it.form.kind ?? "bytes"].hasLetters && (it.form["code-page"] ?? used) === used;
    const items = game.items.filter(hasIt);
    const forms = Object.fromEntries(items.map((it) => [it.path, { ...it.form, ...change }]));
    withNewLetters(game, items, (field) => game.decide({ "code-page": value }, field, forms));
  });
}

/** The control for the length of a map's lines, which shows each number at once. */
function lineControl(game: Game, item: Item): HTMLElement {
  const [key, other] =
    item.form.layout === "columns" ? (["height", "width"] as const) : (["width", "height"] as const);
  const label = key === "width" ? "Width" : "Height";
  const field = Object.assign(el("input"), { name: label, type: "number", min: "1", max: "9999" });
  try {
    field.valueAsNumber = game.forEditor("board", item).value[key];
  } catch {
    // The editor says why it cannot be read.
  }
  field.oninput = () => {
    if (!field.value || !field.validity.valid) return;
    field.toggleAttribute("data-typed", true);
    readAs(game, [[item, { [key]: field.valueAsNumber, [other]: undefined }]], label);
  };
  field.onblur = () => field.toggleAttribute("data-typed", false);
  return el("label", "", label, field);
}

/** Puts the fields that were found into the settings, where the user can go on from them. */
function nameFields(game: Game, item: Item): void {
  const { skip, fields, "row-bytes": length } = item.form;
  readAs(game, [[item, { skip, "row-bytes": length, fields }]]);
  openBuild("toml");
}

/** With `isNew`, the asset was not shown before. */
export function showReading(game: Game, item: Item, isNew: boolean): void {
  const { form } = item;
  if (!isNew && document.activeElement?.matches("#reading [data-typed]")) return;
  const change = (keys: Form) => {
    const depth = keys.layout && form.kind === "picture" && suitableDepth(game, item, keys);
    try {
      // A height was right for the old shape alone.
      const height = "palette" in keys || "tiles" in keys ? form.height : undefined;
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
    map: () => [
      lineControl(game, item),
      choice("Cell", "cell", CELLS, "u8"),
      choice("In", "layout", ORDERS, "rows"),
      amount("Skip bytes", "skip", "0"),
      choice("Tiles", "tiles", [[[], "Numbers"], ...assets((it) => it.form.kind === "picture").slice(1)], []),
    ],
    records: () => [codePageMenu(game, item), button("Name the fields…", () => nameFields(game, item))],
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
