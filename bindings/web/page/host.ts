// Runs one job in the engine, and lends it the page's files.

import { run } from "../generated/rnc_web.js";
import type { Bytes, Reply, Stores } from "./protocol";

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Only a worker can read a blob. */
export function execute(request: string, stores: Stores, progress = (_share: number) => {}): Reply {
  const files = new Map<string, Bytes>();
  const host = {
    list: (store: keyof Stores) => [...(stores[store]?.keys() ?? [])],
    size(store: keyof Stores, path: string) {
      const file = stores[store]?.get(path);
      return file instanceof Blob ? file.size : file?.length;
    },
    read(store: keyof Stores, path: string) {
      const file = stores[store]?.get(path);
      return file instanceof Blob ? new Uint8Array(new FileReaderSync().readAsArrayBuffer(file)) : file;
    },
    write: (path: string, bytes: Bytes) => files.set(path, bytes.slice()),
    progress,
  };
  Object.assign(globalThis, { host });
  return { reply: run(request), files };
}
