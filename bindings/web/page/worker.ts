// Runs one job in the engine, and lends it the page's files.

import { initSync, run } from "../generated/rnc_web.js";
import type { Bytes, Message, Order, Stores } from "./protocol";

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

const PROGRESS_STEP = 0.01;

function send(message: Message, transfer: ArrayBuffer[] = []): void {
  postMessage(message, { transfer });
}

addEventListener("message", ({ data: { module, request, stores } }: MessageEvent<Order>) => {
  const files = new Map<string, Bytes>();
  let shown = 0;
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
    progress(share: number) {
      if (Math.abs(share - shown) < PROGRESS_STEP) return;
      shown = share;
      send({ share });
    },
  };
  Object.assign(globalThis, { host });
  try {
    initSync({ module });
    const reply = run(request);
    const buffers = [...files.values()].map((bytes) => bytes.buffer);
    send({ reply, files }, buffers);
  } catch (error) {
    const isUnreadable = error instanceof DOMException;
    send({
      crash: isUnreadable
        ? "A file has changed or moved since it was opened, so the browser cannot read it."
        : "The job stopped, probably for lack of memory. The rnc command can take larger games.",
    });
  }
});
