// The steps of a user's work, with undo and redo.

/** Typing that pauses for longer than this starts a new step. */
const PAUSE_MS = 1000;

export interface Step<T> {
  state: T;
  /** The field that was typed into to get there. */
  field?: string;
}

export class History<T> {
  /** `before` is the state that the user found on entering the field. */
  private typing?: { field: string; time: number; before: T };

  constructor(
    public steps: Step<T>[],
    public at = 0,
  ) {}

  get present(): T {
    return this.steps[this.at].state;
  }

  get canUndo(): boolean {
    return this.at > 0;
  }

  get canRedo(): boolean {
    return this.at + 1 < this.steps.length;
  }

  /** The state before the user began to type into a field. */
  before(field: string): T {
    return this.typing?.field === field ? this.typing.before : this.present;
  }

  /** What is typed into one `field` without a pause is one step. */
  add(state: T, field?: string): void {
    const time = performance.now();
    const goesOn = this.typing && this.typing.field === field && time - this.typing.time < PAUSE_MS;
    this.typing = field ? { field, time, before: this.before(field) } : undefined;
    if (!goesOn) this.at++;
    this.steps = [...this.steps.slice(0, this.at), { state, field }];
  }

  endTyping(): void {
    this.typing = undefined;
  }

  /** Goes one step back or on, and gives the step that was undone or done again. */
  move(by: -1 | 1): Step<T> | undefined {
    if (!(by < 0 ? this.canUndo : this.canRedo)) return;
    this.at += by;
    this.endTyping();
    return this.steps[by < 0 ? this.at + 1 : this.at];
  }
}
