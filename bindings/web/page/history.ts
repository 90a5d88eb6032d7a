// The steps of a user's work, with undo and redo.

/** Typing that pauses for longer than this starts a new step. */
const PAUSE_MS = 1000;

export class History<T> {
  private readonly past: T[] = [];
  private future: T[] = [];
  private typing?: { field: string; at: number };

  constructor(public present: T) {}

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /** What is typed into one `field` without a pause is one step. */
  add(next: T, field?: string): void {
    const at = performance.now();
    const goesOn = this.typing && this.typing.field === field && at - this.typing.at < PAUSE_MS;
    if (!goesOn) this.past.push(this.present);
    this.typing = field ? { field, at } : undefined;
    this.present = next;
    this.future = [];
  }

  endTyping(): void {
    this.typing = undefined;
  }

  undo(): void {
    this.move(this.past, this.future);
  }

  redo(): void {
    this.move(this.future, this.past);
  }

  private move(from: T[], to: T[]): void {
    const next = from.pop();
    if (!next) return;
    to.push(this.present);
    this.present = next;
    this.endTyping();
  }
}
