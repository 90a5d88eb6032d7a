// A long job gets a worker of its own, and ending that cancels it and frees its memory. A short one runs in the page.

import start from "../generated/rnc_web.js";
import { execute } from "./host";
import type { Bytes, Jobs, Message, Order, Remark, Reply, Stores } from "./protocol";

declare const ENGINE_GZIP: string;
declare const WORKER_SOURCE: string;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
const gzip = new Blob([Uint8Array.from(atob(ENGINE_GZIP), (letter) => letter.charCodeAt(0))]);
const compiled = new Response(gzip.stream().pipeThrough(new DecompressionStream("gzip")))
  .arrayBuffer()
  .then(WebAssembly.compile)
  .then((module) => start({ module_or_path: module }).then(() => module));

export class EngineError extends Error {
  constructor(readonly failures: Remark[]) {
    super(failures.map(withPlace).join("\n"));
  }
}

export function withPlace({ place, text }: Remark): string {
  return place ? `${place.replace(/(^|: )files\//g, "$1").replaceAll(".streams/", ": ")}: ${text}` : text;
}

export interface Watch {
  signal: AbortSignal;
  progress(share: number): void;
}

export interface Answer<J extends keyof Jobs> {
  value: Jobs[J][1];
  files: Map<string, Bytes>;
  /** The file, for the jobs that make one. */
  download: Bytes;
}

function answer<J extends keyof Jobs>({ reply, files }: Reply): Answer<J> {
  const { value, failures } = JSON.parse(reply);
  if (failures) throw new EngineError(failures);
  return { value, files, download: files.get("download") ?? new Uint8Array() };
}

/** It works once any other job has answered. */
export function now<J extends keyof Jobs>(job: J, args: Jobs[J][0], stores: Stores = {}): Answer<J> {
  return answer(execute(JSON.stringify({ job, ...args }), stores));
}

export async function ask<J extends keyof Jobs>(
  job: J,
  args: Jobs[J][0],
  stores: Stores = {},
  watch?: Watch,
): Promise<Answer<J>> {
  const order: Order = { module: await compiled, request: JSON.stringify({ job, ...args }), stores };
  watch?.signal.throwIfAborted();
  const worker = new Worker(workerUrl);
  const reply = new Promise<Reply>((resolve, reject) => {
    watch?.signal.addEventListener("abort", () => reject(watch.signal.reason));
    worker.onerror = () => reject(new Error("The engine could not start."));
    worker.onmessage = ({ data }: MessageEvent<Message>) => {
      if ("share" in data) watch?.progress(data.share);
      else if ("crash" in data) reject(new Error(data.crash));
      else resolve(data);
    };
    worker.postMessage(order);
  });
  return answer(await reply.finally(() => worker.terminate()));
}

export function alone(file: Blob): Stores {
  return { game: new Map([["file", file]]) };
}

export const choices = compiled.then(() => now("choices", {}).value);
