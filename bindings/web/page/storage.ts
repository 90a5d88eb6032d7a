// What the browser keeps of a user's work. Each record has the work's key and a name as its own key.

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
/** What the work is about, by which it is found again. Work from before that record has its game's hash as its key. */
export const ABOUT = "about";
/** The names of the records of the steps. Those name the records of their bytes. */
export const HISTORY = "history";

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
const allOf = (key: string) => IDBKeyRange.bound([key], [key, []]);

/** The key of each kept work, with the text of its `ABOUT` if it has one. */
export async function list(): Promise<Map<string, string | undefined>> {
  const names = (await transact("readonly", (store) => store.getAllKeys())).result as string[][];
  const keys = [...new Set(names.map(([key]) => key))];
  const abouts = await transact("readonly", (store) => keys.map((key) => store.get([key, ABOUT])));
  return new Map(keys.map((key, nth) => [key, abouts[nth].result]));
}

export async function load(key: string): Promise<Kept> {
  const [names, values] = await transact("readonly", (store) => [
    store.getAllKeys(allOf(key)),
    store.getAll(allOf(key)),
  ]);
  return new Map(names.result.map((name, index) => [(name as string[])[1], values.result[index]]));
}

/** Writes the `changed` records together. One that `records` lack is deleted. */
export function keep(key: string, records: Kept, changed: string[]): Promise<void> {
  return transact("readwrite", (store) => {
    for (const name of changed) {
      if (records.has(name)) store.put(records.get(name), [key, name]);
      else store.delete([key, name]);
    }
  });
}

export function forget(key: string): Promise<unknown> {
  return transact("readwrite", (store) => store.delete(allOf(key)));
}
