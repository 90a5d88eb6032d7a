// Records as a table that can be sorted and typed in.

import { button, type Child, count, el, fill, number, offer } from "./dom";
import { takeTyped, wantedField } from "./drafts";
import type { Game } from "./game";
import type { Item } from "./items";
import type { RecordSheet } from "./protocol";

/** More fields than this would make each step slow to draw. */
const CELLS_SHOWN = 1500;

/** How the user looks at an asset's records. */
interface Outlook {
  sheet: number;
  page: number;
  words: string;
  order?: { column: number; direction: number };
}

const outlooks = new WeakMap<Item, Outlook>();
const byText = new Intl.Collator("en", { numeric: true }).compare;

/** The numbers of the rows that have the sought words, in the chosen order. */
function listed({ rows, are_texts }: RecordSheet, { words, order }: Outlook): number[] {
  const found = [...rows.keys()].filter((nth) =>
    rows[nth].join(" ").toLowerCase().includes(words.toLowerCase()),
  );
  if (!order) return found;
  const compare = are_texts[order.column] ? byText : (a: string, b: string) => Number(a) - Number(b);
  return found.sort((a, b) => order.direction * compare(rows[a][order.column], rows[b][order.column]));
}

function cellField(game: Game, item: Item, sheet: RecordSheet, cell: number[]): HTMLElement {
  const [, row, column] = cell;
  const key = `${item.path}\n${JSON.stringify([sheet.suffix, ...cell])}`;
  const place = sheet.header.slice(0, sheet.keys).map((name, nth) => `${name} ${sheet.rows[row][nth]}`);
  const field = Object.assign(el("input", sheet.are_texts[column] ? "" : "figure"), {
    value: game.drafts.get(key) ?? sheet.rows[row][column],
    ariaLabel: [...place, sheet.header[column]].join(", "),
    ariaInvalid: String(game.drafts.has(key)),
    title: `It takes ${sheet.limits[column]}.`,
    spellcheck: false,
  });
  field.dataset.key = key;
  field.oninput = () => {
    const failure = takeTyped(game, item, key, field.value);
    field.ariaInvalid = String(failure !== null);
    if (!failure) sheet.rows[row][column] = field.value;
  };
  return field;
}

export function records(game: Game, item: Item): Child[] {
  const sheets = game.forEditor("sheets", item).value;
  const outlook = outlooks.get(item) ?? { sheet: 0, page: 0, words: "" };
  outlooks.set(item, outlook);
  const [path, place] = wantedField?.split("\n") ?? [];
  const [, wantedSheet, wantedRow] = path === item.path && place ? JSON.parse(place) : [];
  if (wantedSheet !== undefined) Object.assign(outlook, { sheet: wantedSheet, words: "" });
  if (!sheets[outlook.sheet]) Object.assign(outlook, { sheet: 0, order: undefined });

  const table = el("table");
  const pages = el("span", "toolbar");
  const draw = (change: Partial<Outlook> = {}, shownRow?: number) => {
    Object.assign(outlook, change);
    const sheet = sheets[outlook.sheet];
    const rows = listed(sheet, outlook);
    const perPage = Math.max(10, Math.floor(CELLS_SHOWN / sheet.header.length));
    if (shownRow !== undefined) outlook.page = Math.floor(rows.indexOf(shownRow) / perPage);
    const first = outlook.page * perPage;
    const heading = (name: string, column: number) => {
      const direction = outlook.order?.column === column ? outlook.order.direction : 0;
      const sort = button(name, () => {
        draw({ page: 0, order: { column, direction: -direction || 1 } });
        table.querySelectorAll("button")[column].focus();
      });
      return Object.assign(el("th", "", sort), {
        ariaSort: ["descending", "none", "ascending"][direction + 1],
      });
    };
    const line = (row: number) => {
      const cell = (text: string, column: number) =>
        el("td", "", column < sheet.keys ? text : cellField(game, item, sheet, [outlook.sheet, row, column]));
      return el("tr", "", ...sheet.rows[row].map(cell));
    };
    const shown = rows.slice(first, first + perPage);
    fill(
      table,
      el("thead", "", el("tr", "", ...sheet.header.map(heading))),
      el("tbody", "", ...shown.map(line)),
    );
    const turn = (label: string, by: number, disabled: boolean) =>
      rows.length > perPage &&
      Object.assign(
        button(label, () => draw({ page: outlook.page + by })),
        { disabled },
      );
    const part = rows.length > perPage ? `${number(first + 1)} to ${number(first + shown.length)} of ` : "";
    const about = el("span", "faint", part + count(rows.length, "row"));
    fill(pages, turn("Earlier", -1, first === 0), turn("Later", 1, first + perPage >= rows.length), about);
  };
  draw({}, wantedRow);

  const menu = Object.assign(el("select"), { ariaLabel: "Rows" });
  offer(
    menu,
    sheets.map((it, nth) => [`${nth}`, it.header[it.keys - 1]]),
    `${outlook.sheet}`,
  );
  menu.onchange = () => draw({ sheet: Number(menu.value), page: 0, order: undefined });
  const sieve = Object.assign(el("input", "sieve"), {
    type: "search",
    placeholder: "Find rows",
    ariaLabel: "Find rows",
    value: outlook.words,
  });
  sieve.oninput = () => draw({ words: sieve.value, page: 0 });
  return [el("div", "toolbar", sheets.length > 1 && menu, sieve, pages), el("div", "well", table)];
}
