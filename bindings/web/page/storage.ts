// What the browser keeps of a user's work. Each record has a game's hash and a name as its key.

import type { Bytes } from "./protocol";

/** A later layout of the records needs a higher number, and a migration in `onupgradeneeded`. */
const VERSION = 1;
const STORE = "work";

/** An edited payload or a new file has its path as its name. These are the other names. */
export const DECISIONS = "rnc.toml";
export const LEVEL = "level";
/** The mod that was opened last, which may say how the game is read. */
export const MOD = "mod";
/** It stands in front of the key of a draft. */
export const DRAFT = "draft/";
/** It stands in front of the path of an asset whose edit has changed others too. */
export const BROUGHT = "brought/";
/** Each write leaves a new one, by which a tab knows that another has written. */
export const STAMP = "stamp";

export type Kept = Map<string, Bytes | string>;

const database = new Promise<IDBDatabase>((resolve, reject) => {
  const request = indexedDB.open("rnc-workbench", VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});
// Whoever uses it hears of the failure.
database.catch(() => {});

async function transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T): Promise<T> {
  const transaction = (await database).transaction(STORE, mode);
  const result = work(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** An array sorts behind every text. */
const allOf = (hash: string) => IDBKeyRange.bound([hash], [hash, []]);

export async function load(hash: string): Promise<Kept> {
  const [keys, values] = await transact("readonly", (store) => [
    store.getAllKeys(allOf(hash)),
    store.getAll(allOf(hash)),
  ]);
  return new Map(keys.result.map((key, index) => [(key as string[])[1], values.result[index]]));
}

/** Writes the `changed` records, unless another tab has written since this one left the stamp `known`. */
export async function keep(
  hash: string,
  records: Kept,
  changed: string[],
  known: string | undefined,
  stamp: string,
): Promise<"written" | "unchanged" | "overtaken"> {
  let outcome: "written" | "unchanged" | "overtaken" = "unchanged";
  await transact("readwrite", (store) => {
    const found = store.get([hash, STAMP]);
    found.onsuccess = () => {
      if (found.result !== undefined && found.result !== known) outcome = "overtaken";
      else if (changed.length > 0) outcome = "written";
      if (outcome !== "written") return;
      // With no stamp, the store may be empty.
      for (const name of found.result === undefined ? [...changed, ...records.keys()] : changed) {
        if (records.has(name)) store.put(records.get(name), [hash, name]);
        else store.delete([hash, name]);
      }
      store.put(stamp, [hash, STAMP]);
    };
  });
  return outcome;
}

export function forget(hash: string): Promise<unknown> {
  return transact("readwrite", (store) => store.delete(allOf(hash)));
}
