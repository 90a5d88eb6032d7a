// The assets of a user's work, as the list and the inspector show them.

import { hex, same } from "./dom";
import { now } from "./engine";
import type { Asset, Bytes, Form, Found, Remark } from "./protocol";
import { editPath, nameOf, type Work } from "./work";

const PARTS = ".parts/";

/** An asset, a part of one, or a stream that cannot be unpacked. */
export interface Item extends Asset {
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
export const isPicture = ({ form }: Item) => form.kind === "picture" || form.kind === "sprites";
export const isEdited = ({ bytes, shipped }: Item) => bytes !== shipped;

export function isAbout({ whole }: Item, { place }: Remark): boolean {
  return place === whole || place.endsWith(`: ${whole}`);
}

/** What holds a part, from the inside outwards. */
export function holdersOf(path: string, forms: Record<string, Form>): string[] {
  const at = path.lastIndexOf(PARTS);
  const holder = path.slice(0, at);
  return at > 0 && Object.hasOwn(forms, holder) ? [holder, ...holdersOf(holder, forms)] : [];
}

/** A stream that a scan has found. */
export function ofFound(found: Found, isInImage: boolean): Item {
  const name = [isInImage ? null : found.file, found.path, `${hex(found.offset, 8)}.bin`];
  const unread = { path: "", whole: "", room: null, can_move: false, form: {} };
  return { ...found, ...unread, name: name.filter(Boolean).join("/") };
}

/** The parts that were cut from a payload, which stay right while its forms do. */
const cuts = new WeakMap<object, WeakMap<Bytes, Map<string, Bytes>>>();

function partsOf(whole: string, bytes: Bytes, forms: Record<string, Form>): Map<string, Bytes> {
  const known = cuts.get(forms) ?? new WeakMap();
  cuts.set(forms, known);
  if (!known.has(bytes)) {
    const paths = Object.keys(forms).filter((path) => path.startsWith(whole + PARTS));
    const own = Object.fromEntries(
      [whole, ...paths].map((path) => [path, { ...forms[path], "code-page": undefined }]),
    );
    known.set(
      bytes,
      now("parts", { forms: own, letters: {}, paths }, { work: new Map([[whole, bytes]]) }).files,
    );
  }
  return known.get(bytes) as Map<string, Bytes>;
}

export function itemsOf({ reading, edits }: Work, forms: Record<string, Form>): Item[] {
  const assets = new Map(reading.overview.assets.map((asset) => [asset.path, asset]));
  const parts = Object.keys(forms).filter((path) => holdersOf(path, forms).length > 0);
  return [...assets.keys(), ...parts].map((path) => {
    const whole = holdersOf(path, forms).at(-1) ?? path;
    const own = (bytes?: Bytes) =>
      whole === path || !bytes ? bytes : partsOf(whole, bytes, forms).get(path);
    const shipped = own(reading.shipped.get(whole));
    const edited = own(edits.get(editPath(reading, whole)));
    const place = assets.get(path) ?? {
      file: assets.get(whole)?.file ?? nameOf(whole),
      offset: null,
      stream_bytes: null,
      payload_bytes: null,
      padding: 0,
      room: null,
      can_move: false,
    };
    const bytes = !edited || (whole !== path && same(edited, shipped)) ? shipped : edited;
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
