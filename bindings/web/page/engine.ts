// Each job gets a worker of its own. Ending the worker cancels the job and frees all its memory.

import type { Bytes, Failure, Jobs, Message, Order, Stores } from "./protocol";

declare const ENGINE_GZIP: string;
declare const WORKER_SOURCE: string;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
const gzip = new Blob([Uint8Array.from(atob(ENGINE_GZIP), (letter) => letter.charCodeAt(0))]);
const compiled = new Response(gzip.stream().pipeThrough(new DecompressionStream("gzip")))
  .arrayBuffer()
  .then(WebAssembly.compile);

export class EngineError extends Error {
  constructor(readonly failures: Failure[]) {
    super(failures.map(withPlace).join("\n"));
  }
}

export function withPlace({ place, text }: { place: string; text: string }): string {
  return place ? `${place}: ${text}` : text;
}

export interface Watch {
  signal: AbortSignal;
  progress(share: number): void;
}

export interface Answer<T> {
  value: T;
  files: Map<string, Bytes>;
  /** The file to save, for the jobs that make one. */
  download: Bytes;
}

export async function ask<J extends keyof Jobs>(
  job: J,
  args: Jobs[J][0],
  stores: Stores = {},
  watch?: Watch,
): Promise<Answer<Jobs[J][1]>> {
  const order: Order = { module: await compiled, request: JSON.stringify({ job, ...args }), stores };
  watch?.signal.throwIfAborted();
  const worker = new Worker(workerUrl);
  try {
    return await new Promise((resolve, reject) => {
      watch?.signal.addEventListener("abort", () => reject(watch.signal.reason));
      worker.onerror = () => reject(new Error("The engine could not start."));
      worker.onmessage = ({ data }: MessageEvent<Message>) => {
        if ("share" in data) return watch?.progress(data.share);
        if ("crash" in data) return reject(new Error(data.crash));
        const { value, failures } = JSON.parse(data.reply);
        if (failures) return reject(new EngineError(failures));
        resolve({ value, files: data.files, download: data.files.get("download") ?? new Uint8Array() });
      };
      worker.postMessage(order);
    });
  } finally {
    worker.terminate();
  }
}

export function alone(file: Blob): Stores {
  return { game: new Map([["file", file]]) };
}

export const choices = ask("choices", {}).then(({ value }) => value);
