// A worker for one long job.

import { initSync } from "../generated/rnc_web.js";
import { execute } from "./host";
import type { Message, Order } from "./protocol";

const PROGRESS_STEP = 0.01;

function send(message: Message, transfer: ArrayBuffer[] = []): void {
  postMessage(message, { transfer });
}

addEventListener("message", ({ data: { module, request, stores } }: MessageEvent<Order>) => {
  let shown = 0;
  try {
    initSync({ module });
    const reply = execute(request, stores, (share) => {
      if (Math.abs(share - shown) < PROGRESS_STEP) return;
      shown = share;
      send({ share });
    });
    send(
      reply,
      [...reply.files.values()].map((bytes) => bytes.buffer),
    );
  } catch (error) {
    const isUnreadable = error instanceof DOMException;
    send({
      crash: isUnreadable
        ? "A file has changed or moved since it was opened, so the browser cannot read it."
        : "The job stopped, probably for lack of memory. The rnc command can take larger games.",
    });
  }
});
