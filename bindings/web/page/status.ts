// The message line, the progress bar and questions.

import { byId, type Child, el } from "./dom";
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

/** Gives the value of the button that is pressed, or "" for Escape. Each choice is a value and a label, and the first is advised. */
export function question(
  title: string,
  body: Child[],
  choices: ([string, string] | false)[],
): Promise<string> {
  const dialog = el("dialog", "question");
  const buttons = choices
    .filter((choice) => choice !== false)
    .map(([value, label], index) => {
      return Object.assign(el("button", index === 0 ? "primary" : "", label), {
        value,
        autofocus: index === 0,
      });
    });
  const form = el(
    "form",
    "",
    el("h2", "", title),
    el("div", "body", ...body),
    el("p", "buttons", ...buttons),
  );
  [form.method, dialog.ariaLabel] = ["dialog", title];
  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

byId("message-close").onclick = () => tell("");
byId("cancel").onclick = () => {
  cancelAll();
  tell("Cancelled.");
};
