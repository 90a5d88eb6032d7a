// The assets of a user's work, as the list and the inspector show them.

import { hex, same } from "./dom";
import { now } from "./engine";
import { KINDS } from "./generated";
import type { Asset, Bytes, Form, Found, Look, Remark } from "./protocol";
import { editPath, nameOf, type Work } from "./work";

/** What is known of the assets while the engine is still looking at them. */
export type Known = Omit<Look, "report">;

/** An asset, a part of one, or a stream that cannot be unpacked. */
export interface Item extends Omit<Asset, "payload_bytes" | "looks_like"> {
  payload_bytes: number | null;
  name: string;
  failure: string | null;
  /** What a scan says of its stream, until the game is unpacked. */
  status?: string;
  form: Form;
  /** The path of the payload that it is, or is a part of. */
  whole: string;
  /** Both are missing until the game is unpacked. */
  shipped?: Bytes;
  bytes?: Bytes;
}

export const current = ({ bytes }: Item) => bytes ?? new Uint8Array();
export const fileName = ({ name }: Item) => name.slice(name.lastIndexOf("/") + 1);
export const isPicture = ({ form }: Item) => KINDS[form.kind ?? "bytes"].hasPixels;
export const isEdited = ({ bytes, shipped }: Item) => bytes !== shipped;

export function isAbout({ whole }: Item, { place }: Remark): boolean {
  return place === whole || place.endsWith(`: ${whole}`);
}

/** A stream that a scan has found. */
export function ofFound(found: Found, isInImage: boolean): Item {
  const name = [isInImage ? null : found.file, found.path, `${hex(found.offset, 8)}.bin`];
  const unread = { path: "", whole: "", room: null, can_move: false, form: {} };
  return { ...found, ...unread, name: name.filter(Boolean).join("/") };
}

/** The parts that were cut from a payload, which stay right while its forms do. */
const cuts = new WeakMap<object, WeakMap<Bytes, Map<string, Bytes>>>();

function partsOf(whole: string, bytes: Bytes, { forms, wholes }: Known): Map<string, Bytes> {
  const known = cuts.get(forms) ?? new WeakMap();
  cuts.set(forms, known);
  if (!known.has(bytes)) {
    const paths = Object.keys(wholes).filter((path) => wholes[path] === whole);
    const cut = Object.fromEntries(
      [whole, ...paths].map((path) => [path, { ...forms[path], "code-page": undefined }]),
    );
    known.set(
      bytes,
      now("parts", { forms: cut, letters: {}, paths }, { work: new Map([[whole, bytes]]) }).files,
    );
  }
  return known.get(bytes) as Map<string, Bytes>;
}

export function itemsOf({ reading, edits }: Work, known: Known): Item[] {
  const { forms, wholes } = known;
  const assets = new Map(reading.overview.assets.map((asset) => [asset.path, asset]));
  return [...new Set([...assets.keys(), ...Object.keys(forms)])].map((path) => {
    const whole = Object.hasOwn(wholes, path) ? wholes[path] : path;
    const within = (bytes?: Bytes) =>
      whole === path || !bytes ? bytes : partsOf(whole, bytes, known).get(path);
    const shipped = within(reading.shipped.get(whole));
    const edited = within(edits.get(editPath(reading, whole)));
    const place = assets.get(path) ?? {
      file: assets.get(whole)?.file ?? nameOf(whole),
      offset: null,
      stream_bytes: null,
      payload_bytes: null,
      padding: 0,
      room: null,
      can_move: false,
    };
    const isUntouchedPart = whole !== path && same(edited, shipped);
    const bytes = !edited || isUntouchedPart ? shipped : edited;
    return {
      ...place,
      path,
      whole,
      name: nameOf(path),
      failure: null,
      form: forms[path] ?? {},
      shipped,
      bytes,
    };
  });
}
