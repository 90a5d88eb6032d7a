// Small helpers for elements, numbers and downloads. Text only ever enters the page as text nodes.

import type { Bytes } from "./protocol";

export type Child = Node | string | false | null | undefined;

export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export const input = byId<HTMLInputElement>;
export const select = byId<HTMLSelectElement>;

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return Object.assign(el("button", className, label), { type: "button", onclick });
}

/** Replaces the options, each a value and its label, and keeps the choice if it is still there. */
export function offer(menu: HTMLSelectElement, options: [string, string][], chosen = menu.value): void {
  menu.replaceChildren(...options.map(([value, label]) => new Option(label, value, false, value === chosen)));
}

/** Makes the buttons of a group exclusive, and calls back with the value of the one that is pressed. */
export function switcher(group: HTMLElement, changed: (value: string) => void): (value: string) => void {
  const buttons = [...group.querySelectorAll("button")];
  const press = (value: string) => {
    for (const one of buttons) one.ariaPressed = String(one.value === value);
    changed(value);
  };
  for (const one of buttons) one.onclick = () => press(one.value);
  return press;
}

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function hex(value: number, digits = 0): string {
  return value.toString(16).padStart(digits, "0");
}

export function sentence(text: string): string {
  // A file's name keeps its case.
  const first =
    /^\S*[./_\d]\w/.test(text) || /^\S+: /.test(text) ? text.charAt(0) : text.charAt(0).toUpperCase();
  return `${first}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
}

export function save(name: string, bytes: Bytes): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(el("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function same(a?: Bytes | string, b?: Bytes | string): boolean {
  if (a === b || typeof a !== "object" || typeof b !== "object") return a === b;
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
}
