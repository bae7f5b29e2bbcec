/** Finished steps that wait a moment for the next model call's request, which then carries them too. */

import type { StepResult } from "./ai.js";

export class HeldSteps {
  readonly #report: (step: StepResult) => Promise<void>;
  readonly #steps: StepResult[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #reported: Promise<unknown> = Promise.resolve();

  constructor(report: (step: StepResult) => Promise<void>) {
    this.#report = report;
  }

  add(step: StepResult): void {
    this.#steps.push(step);
    // The caller's own hooks may be slow, or the run may end in a way that no hook hears of.
    this.#timer ??= setTimeout(() => this.report().catch(() => {}));
  }

  take(): StepResult[] {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#steps.splice(0);
  }

  /** Waits no longer. Resolves once the server has the steps. */
  async report(): Promise<void> {
    if (this.#steps.length) this.#reported = Promise.all(this.take().map(this.#report));
    await this.#reported;
  }
}
