/** Sends one session's requests in order, and keeps its steps while the server is away. */

import { post } from "./link.js";
import type { Settings } from "./options.js";
import type { Answer, Question, Step } from "./protocol.js";

const MOST_KEPT_CHARS = 8_000_000;
const REQUEST_CHARS = 1_000_000;
const REQUEST_STEPS = 500;

export class Reporter {
  readonly #settings: Settings;
  /** Steps that no request has carried yet, as JSON. */
  readonly #waiting: string[] = [];
  #waitingChars = 0;
  /** A request that may or may not have arrived. It is sent again under the same id. */
  #unanswered: string | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Let steps travel with the next request. */
  keep(steps: readonly Step[]): void {
    for (const json of steps.map((step) => JSON.stringify(step))) {
      this.#waiting.push(json);
      this.#waitingChars += json.length;
    }
    while (this.#waitingChars > MOST_KEPT_CHARS) this.#take();
  }

  /** The server's answer, or undefined without one. */
  ask({ steps = [], ...question }: Question): Promise<Answer | undefined> {
    this.keep(steps);
    const answer = this.#last.then(() => this.#send(question));
    this.#last = answer.catch(() => {});
    return answer;
  }

  async #send(question: Question): Promise<Answer | undefined> {
    if (this.#unanswered && !(await post(this.#settings, this.#unanswered))) return undefined;
    this.#unanswered = undefined;
    for (;;) {
      const id = crypto.randomUUID();
      const steps = this.#nextSteps();
      const last = this.#waiting.length === 0;
      const answer = await post(this.#settings, this.#body(id, steps, last ? question : {}));
      if (answer === undefined && steps.length) this.#unanswered = this.#body(id, steps, {});
      if (answer === undefined || last) return answer === "refused" ? undefined : answer;
    }
  }

  #nextSteps(): string[] {
    const steps: string[] = [];
    const floor = this.#waitingChars - REQUEST_CHARS;
    while (this.#waiting.length && this.#waitingChars > floor && steps.length < REQUEST_STEPS) steps.push(this.#take());
    return steps;
  }

  #take(): string {
    const json = this.#waiting.shift() ?? "";
    this.#waitingChars -= json.length;
    return json;
  }

  #body(id: string, steps: readonly string[], question: Question): string {
    const { agentId, sessionId, wireConfig, labels, depth } = this.#settings;
    const head = { app_id: agentId, session_id: sessionId, request_id: id, config: wireConfig, labels, depth };
    return `{"steps":[${steps.join(",")}],${JSON.stringify({ ...head, ...question }).slice(1)}`;
  }
}
