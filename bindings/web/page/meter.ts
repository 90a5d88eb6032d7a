// An asset's old size, new size and room, and what can be done when an edit does not fit.

import { button, byId, el, fill, number, sentence } from "./dom";
import { type Game, type Item, isAbout, isEdited } from "./game";
import { openBuild, turnOn } from "./settings";

export function showMeter(game: Game, item: Item): void {
  const edited = isEdited(item);
  const failure = edited ? game.verdict?.failures.find((one) => isAbout(item, one)) : undefined;
  const old = item.streamBytes ?? item.bytes;
  const now = !edited
    ? undefined
    : item.streamBytes === null
      ? item.versions.at(-1)?.length
      : item.packed?.bytes;
  const room = (edited ? item.packed?.room : null) ?? item.room;
  const scale = 100 / Math.max(1, old, now ?? 0, room ?? 0);
  const bar = (label: string, bytes: number | null | undefined, otherwise: string) => {
    const filled = el("span", `bar ${label.toLowerCase()}`);
    filled.style.width = `${(bytes ?? 0) * scale}%`;
    const figure = el("span", "figure", typeof bytes === "number" ? number(bytes) : otherwise);
    return [el("span", "faint", label), el("span", "track", filled), figure];
  };
  const pending = edited && !game.verdict ? "packing…" : "–";
  fill(byId("meter"), ...bar("Old", old, ""), ...bar("New", now, pending), ...bar("Room", room, "no limit"));
  byId("meter").classList.toggle("over", failure !== undefined);

  const verdict = byId("fit");
  verdict.className = failure ? "callout error" : "callout good";
  verdict.hidden = !edited || !game.verdict || (!failure && now === undefined);
  if (failure)
    fill(
      verdict,
      el("p", "", sentence(failure.text)),
      ...(failure.overflow ? cures(game, item, failure.overflow.bytes - old) : []),
    );
  else fill(verdict, (now ?? 0) > (room ?? Infinity) ? "It fits, now that streams have moved." : "It fits.");
}

function cures(
  { settings, image }: Game,
  { canMove, padding }: Item,
  growth: number,
): (HTMLElement | false)[] {
  return [
    canMove &&
      !settings?.relocate &&
      button("Move streams to make room", () => turnOn("relocate"), "primary"),
    padding >= growth &&
      !settings?.usePadding &&
      button("Use the padding behind it", () => turnOn("usePadding")),
    canMove &&
      image !== null &&
      settings?.relocate === true &&
      button("Grant free space…", () => openBuild("free")),
    !canMove &&
      el("p", "", "No known table points at this stream, so it stays in its place. Make the edit simpler."),
  ];
}
