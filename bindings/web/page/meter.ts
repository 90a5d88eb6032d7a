// An asset's old size, new size and room, and what stands in the way of its edit.

import { callout } from "./cures";
import { byId, el, fill, number } from "./dom";
import type { Game } from "./game";
import { current, type Item, isAbout, isEdited } from "./items";

/** The bytes that an asset takes in the game now, unless that is not known yet, and its room. */
export function sizeOf({ verdict }: Game, item: Item): { bytes?: number; room: number | null } {
  const line = verdict?.lines.find(({ asset }) => asset === item.path);
  const bytes =
    item.stream_bytes === null
      ? current(item).length
      : isEdited(item) || line
        ? line?.stream_bytes
        : item.stream_bytes;
  return { bytes: bytes ?? undefined, room: line?.room ?? item.room };
}

/** What limits an asset that has no room of its own. */
export const limitOf = ({ overview }: Game) => (overview?.has_disk ? "free space" : "no limit");

export function showMeter(game: Game, item: Item): void {
  const { verdict } = game;
  const edited = isEdited(item);
  const { bytes, room: roomInPlace } = sizeOf(game, item);
  // A failure of the disk, or of a stream around it, is its failure too.
  const others = game.edited.filter((other) => other.whole !== item.whole);
  const failures = edited
    ? (verdict?.failures ?? []).filter((it) => !others.some((other) => isAbout(other, it)))
    : [];
  const fits = edited && verdict?.failures.length === 0;
  const hasMoved = fits && (bytes ?? 0) > (roomInPlace ?? Infinity);
  // The room is what the verdict was reached by.
  const missing = failures.find((it) => it.missing_bytes)?.missing_bytes;
  const room = hasMoved ? bytes : bytes && missing ? Math.max(0, bytes - missing) : roomInPlace;
  const drafts = game.draftsOf(item).length;
  const old = item.stream_bytes ?? item.shipped?.length ?? 0;
  const scale = 100 / Math.max(1, old, bytes ?? 0, room ?? 0);
  const bar = (label: string, size: number | null | undefined, otherwise: string) => {
    const filled = el("span", `bar ${label.toLowerCase()}`);
    filled.style.width = `${(size ?? 0) * scale}%`;
    const figure = el("span", "figure", typeof size === "number" ? number(size) : otherwise);
    return [el("span", "faint", label), el("span", "track", filled), figure];
  };
  const pending = edited && game.isChecking ? "packing…" : "–";
  fill(
    byId("meter"),
    ...bar("Old", old, ""),
    ...bar("New", edited ? bytes : undefined, pending),
    ...bar("Room", room, limitOf(game)),
  );
  byId("meter").classList.toggle("over", failures.length + drafts > 0);
  const good = hasMoved ? "It fits, now that streams have moved." : "It fits.";
  const isHeldUp = edited && verdict && !fits && failures.length === 0;
  fill(
    byId("fit"),
    ...failures.map((failure) => callout(game, failure, "error", !isAbout(item, failure))),
    drafts > 0 && el("p", "callout warning", "Your draft is not in these figures, and not in a build."),
    fits && drafts === 0 && el("p", "callout good", good),
    isHeldUp && el("p", "callout warning", "Another edit stops the build. Build says which."),
  );
}
