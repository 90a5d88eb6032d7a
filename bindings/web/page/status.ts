// The message line, the progress bar and the question before edits are lost.

import { byId } from "./dom";
import type { Watch } from "./engine";

/** The jobs that run. The bar shows the newest. */
const running: { label: string; controller: AbortController }[] = [];

export function tell(text: string, isError = false): void {
  byId("message").hidden = !text;
  byId("message").classList.toggle("error", isError);
  byId("message-text").textContent = text;
}

function showProgress(): void {
  byId("busy").hidden = running.length === 0;
  byId("busy-label").textContent = running.at(-1)?.label ?? "";
  byId("busy-bar").removeAttribute("value");
}

/** Runs `work` behind the progress bar. A failure becomes a message, and gives undefined, as cancelling does. */
export async function attempt<T>(
  label: string,
  work: (watch: Watch) => Promise<T>,
  controller = new AbortController(),
): Promise<T | undefined> {
  const job = { label, controller };
  running.push(job);
  showProgress();
  const progress = (share: number) => {
    if (running.at(-1) === job) byId<HTMLProgressElement>("busy-bar").value = share;
  };
  try {
    return await work({ signal: controller.signal, progress });
  } catch (error) {
    if (!controller.signal.aborted) tell((error as Error).message, true);
    return undefined;
  } finally {
    running.splice(running.indexOf(job), 1);
    showProgress();
  }
}

export function cancelAll(): void {
  for (const job of running) job.controller.abort();
}

export function confirmLoss(): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>("confirm");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "discard");
  });
}

byId("message-close").onclick = () => tell("");
byId("cancel").onclick = () => {
  cancelAll();
  tell("Cancelled.");
};
