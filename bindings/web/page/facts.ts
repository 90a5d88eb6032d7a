// What is known of an asset and of its stream.

import { byId, count, el, fill, hex, number } from "./dom";
import { alone, ask } from "./engine";
import type { Game } from "./game";
import { current, type Item, isEdited } from "./items";
import { limitOf, sizeOf } from "./meter";
import type { Facts } from "./protocol";

type Row = [string, string | false | null];

const known = new WeakMap<Item, Promise<Facts | undefined>>();
let shown: Row[] = [];

function placeRows(game: Game, item: Item): Row[] {
  const { file, offset, stream_bytes, padding, can_move } = item;
  const { bytes, room } = sizeOf(game, item);
  const was = (old: number) => (isEdited(item) ? `, and was ${number(old)}` : "");
  return [
    ["In", offset === null ? file : `${file}, at 0x${hex(offset)}`],
    ["Payload", count(current(item).length, "byte") + was(item.shipped?.length ?? 0)],
    [
      "Stream",
      stream_bytes === null
        ? "It is not packed"
        : bytes !== undefined && count(bytes, "byte") + was(stream_bytes),
    ],
    ["Room", room === null ? `It may grow: ${limitOf(game)}` : count(room, "byte")],
    ["Padding behind", padding > 0 && count(padding, "byte")],
    [
      "Can move",
      item.room !== null && (can_move ? "Yes: what points at it is known" : "No: nothing known points at it"),
    ],
  ];
}

function streamRows(facts: Facts, target: string): Row[] {
  const hazards = facts.hazards.filter(({ targets }) => targets.includes(target));
  return [
    ["Shipped as", `Method ${facts.method}, ${facts.format}`],
    ["Key", facts.key !== null && `0x${hex(facts.key, 4)}`],
    ["Chunks", facts.chunks > 0 && number(facts.chunks)],
    ["Leeway", facts.leeway !== null && number(facts.leeway)],
    ["Farthest match", count(facts.farthest_distance, "byte")],
    ["Load time", facts.load_seconds !== null && `About ${facts.load_seconds.toFixed(2)} s on a 7 MHz 68000`],
    ...hazards.map(({ problem }): Row => ["Will not load", problem]),
  ];
}

export async function showFacts(game: Game, item: Item): Promise<void> {
  const show = (rows: Row[]) =>
    fill(
      byId("facts"),
      ...rows.flatMap(([name, text]) => (text ? [el("dt", "", name), el("dd", "", text)] : [])),
    );
  const rows = placeRows(game, item);
  shown = rows;
  show(rows);
  const file = game.source.files.get(item.file);
  if (!file || item.offset === null || item.stream_bytes === null) return;
  // A disk may have the stream in pieces, and then its place is all that can be told.
  const stream = alone(file.slice(item.offset, item.offset + item.stream_bytes));
  if (!known.has(item))
    known.set(
      item,
      ask("facts", {}, stream).then(
        ({ value }) => value,
        () => undefined,
      ),
    );
  const facts = await known.get(item);
  if (facts && shown === rows)
    show([...rows, ...streamRows(facts, game.decisions.target ?? game.overview?.target ?? "")]);
}
