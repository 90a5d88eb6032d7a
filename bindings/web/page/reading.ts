// The controls for how the selected asset is read. Each change becomes a rule of rnc.toml.

import { button, byId, count, el, fill, offer } from "./dom";
import { choices } from "./engine";
import { type Game, type Item, isPicture } from "./game";
import type { Form } from "./protocol";
import { tell } from "./status";

type Options = [unknown, string][];

const named = (all: Record<string, string>): Options => Object.entries(all);

const KINDS = named({
  picture: "Picture",
  sprites: "Sprites",
  palette: "Palette",
  sound: "Sound",
  text: "Text",
  bytes: "Bytes",
});
const LAYOUTS = named({
  rows: "Rows of pixels",
  planes: "Amiga planes",
  interleaved: "Interleaved planes",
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
const MASKS = named({ none: "None", clear: "1 is clear", solid: "1 is solid" });
const COLOURS = named({
  vga: "VGA",
  rgb: "RGB",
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
    value === undefined || options.some(([own]) => JSON.stringify(own) === JSON.stringify(value));
  const all: Options = isListed ? options : [...options, [value, String(value)]];
  offer(
    field,
    all.map(([own, text]) => [JSON.stringify(own), text]),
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
  const extension = item.name.match(/\.[^./]+$/)?.[0] ?? "";
  const bytes = item.versions[0].length;
  const isSimilar = (it: Item) =>
    it.versions[0]?.length === bytes && it.name.toLowerCase().endsWith(extension.toLowerCase());
  const own = game.decisions.asset?.findLast((rule) => rule.path === item.name);
  const shape = SHAPE.filter((key) => item.form[key] !== undefined).map((key) => [key, item.form[key]]);
  const form: Form = { ...Object.fromEntries(shape), ...(own?.palette ? { palette: own.palette } : {}) };
  const differs = (it: Item) =>
    Object.entries(form).some(([key, value]) => `${it.form[key as keyof Form]}` !== `${value}`);
  const similar = game.items.filter(isSimilar);
  const apply = () => game.describe(similar, { path: `*${extension}`, bytes, ...form });
  return (
    own !== undefined &&
    similar.some(differs) &&
    button(`Apply to ${count(similar.length - 1, "similar file")}`, apply)
  );
}

function offerToPictures(game: Game, item: Item): HTMLElement | false {
  const grey = game.items.filter((it) => isPicture(it) && !it.form.palette && it.form.layout !== "iff");
  const apply = () => game.describe(grey, { path: grey.map((it) => it.name), palette: item.path });
  return grey.length > 0 && button(`Use for ${count(grey.length, "picture")} with no palette`, apply);
}

export function showReading(game: Game, item: Item): void {
  const { form } = item;
  const change = (keys: Form) => {
    const depth = keys.layout && form.kind === "picture" && suitableDepth(game, item, keys);
    try {
      game.describe([item], { path: item.name, kind: form.kind, ...keys, ...(depth ? { depth } : {}) });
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
      placeholder,
      value: form[key] ?? "",
    });
    field.onchange = () => field.value && field.reportValidity() && change({ [key]: field.valueAsNumber });
    return el("label", "", label, field);
  };
  const assets = (isWanted: (it: Item) => boolean): Options => [
    ["", "None"],
    ...game.items.filter(isWanted).map((it): Options[0] => [it.path, it.name]),
  ];
  const palette = () =>
    choice(
      "Palette",
      "palette",
      assets((it) => it.form.kind === "palette" || (isPicture(it) && it.form.layout === "iff")),
    );
  const isPlanar = ["planes", "interleaved", "words"].includes(form.layout ?? "");
  const depth = () =>
    choice(
      "Colours",
      "depth",
      DEPTHS,
      form.layout === "gameboy" ? 2 : (form.layout ?? "rows") === "rows" ? 8 : 4,
    );
  const mask = () => isPlanar && choice("Mask", "mask", MASKS);
  const controls = {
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
      form.layout === "iff"
        ? []
        : [
            amount("Rate in Hz", "rate", "11025"),
            choice("Samples", "signed", SIGNS),
            amount("Skip bytes", "skip", "0"),
          ],
    text: () => [
      menu("Code page", codePages, game.decisions["code-page"] ?? game.overview?.code_page, (value) =>
        game.decide({ "code-page": value }),
      ),
    ],
    bytes: () => [],
  }[form.kind ?? "bytes"]();
  const focused =
    byId("reading").contains(document.activeElement) && (document.activeElement as HTMLInputElement).name;
  fill(byId("reading"), choice("Read as", "kind", KINDS, "bytes"), ...controls, offerToSimilar(game, item));
  if (focused !== false)
    byId("reading")
      .querySelector<HTMLElement>(focused ? `[name="${focused}"]` : "select")
      ?.focus();
}
