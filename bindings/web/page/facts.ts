// What is known of an asset and of its stream.

import { byId, count, el, fill, hex, number } from "./dom";
import { alone, ask } from "./engine";
import type { Game, Item } from "./game";
import type { Facts } from "./protocol";

type Row = [string, string | false | null];

let shown: Item | undefined;

function placeRows({ file, offset, bytes, streamBytes, room, padding, canMove }: Item): Row[] {
  const share = (packed: number) => (bytes ? `, ${((100 * packed) / bytes).toFixed(1)}% of the payload` : "");
  return [
    ["In", offset === null ? file : `${file}, at 0x${hex(offset)}`],
    ["Payload", count(bytes, "byte")],
    ["Stream", streamBytes === null ? "It is not packed" : count(streamBytes, "byte") + share(streamBytes)],
    ["Room", streamBytes !== null && (room === null ? "It may grow" : count(room, "byte"))],
    ["Padding behind", padding > 0 && count(padding, "byte")],
    [
      "Can move",
      room !== null && (canMove ? "Yes: what points at it is known" : "No: nothing known points at it"),
    ],
  ];
}

function streamRows(facts: Facts): Row[] {
  const hazards = facts.hazards.filter(({ targets }) => targets.length > 0);
  return [
    ["Format", `Method ${facts.method}, ${facts.format}`],
    ["Key", facts.key !== null && `0x${hex(facts.key, 4)}`],
    ["Chunks", facts.chunks > 0 && number(facts.chunks)],
    ["Leeway", facts.leeway !== null && number(facts.leeway)],
    ["Farthest match", count(facts.farthestDistance, "byte")],
    ["Load time", facts.loadSeconds !== null && `About ${facts.loadSeconds.toFixed(2)} s on a 7 MHz 68000`],
    ...hazards.map(({ text, targets }): Row => ["Will not load", `On ${targets.join(", ")}: ${text}`]),
  ];
}

export async function showFacts(game: Game, item: Item): Promise<void> {
  const show = (rows: Row[]) =>
    fill(
      byId("facts"),
      ...rows.flatMap(([name, text]) => (text ? [el("dt", "", name), el("dd", "", text)] : [])),
    );
  shown = item;
  show(placeRows(item));
  const file = game.files.get(item.file);
  if (!file || item.offset === null || item.streamBytes === null) return;
  // A disk may have the stream in pieces, and then its place is all that can be told.
  const answer = await ask("facts", {}, alone(file.slice(item.offset, item.offset + item.streamBytes))).catch(
    () => {},
  );
  if (answer && shown === item) show([...placeRows(item), ...streamRows(answer.value)]);
}
