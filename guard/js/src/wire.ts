/** Adds a run's hooks to the settings of a call or an agent, keeping the caller's own. */

import type { StepChanges, StepOptions, StepResult } from "./ai.js";
import type { Run } from "./run.js";

type OnStep = (step: StepResult) => unknown;
type Prepare = (options: StepOptions) => PromiseLike<StepChanges | undefined> | StepChanges | undefined;
type Condition = (options: unknown) => PromiseLike<boolean> | boolean;

interface Hooks {
  tools?: Record<string, { type?: string }>;
  prepareStep?: Prepare;
  experimental_prepareStep?: Prepare;
  onStepFinish?: OnStep;
  /** Version 7's name for `onStepFinish`, which it then ignores. */
  onStepEnd?: OnStep;
  stopWhen?: Condition | Condition[];
}

interface Wiring {
  run: Run;
  /** As `run.onStepFinish`, but the report may wait for the next `prepareStep`, or for `release`. */
  hold(step: StepResult): Promise<void>;
  release(): Promise<void>;
}

export function wired<T extends object>(wiring: Wiring, target: T): T {
  if (typeof target !== "function") return withHooks(wiring, target);
  return new Proxy(target, {
    apply: (call, self, [settings]) => Reflect.apply(call, self, [withHooks(wiring, settings)]),
    construct: (agent, [settings], subclass) => Reflect.construct(agent, [withHooks(wiring, settings)], subclass),
  });
}

function withHooks<S extends object>({ run, hold, release }: Wiring, settings: S): S {
  const own = settings as Hooks;
  const finish = own.onStepEnd ? "onStepEnd" : "onStepFinish";
  const tools = Object.entries(own.tools ?? {});
  // Version 7 schedules a provider's background tools by its step limit, which it does not recognise once wrapped.
  const conditions = tools.some(([, tool]) => tool.type === "provider") ? [] : [own.stopWhen ?? []].flat();
  const releaseAndThrow = async (error: unknown): Promise<never> => {
    await release();
    throw error;
  };
  const prepare = async (options: StepOptions) => {
    const changes = await (own.prepareStep ?? own.experimental_prepareStep)?.(options);
    const { model = options.model, messages = options.messages } = changes ?? {};
    return { ...changes, ...(await run.prepareStep({ ...options, model, messages })) };
  };
  const stop = async (options: unknown) => {
    const met = (await Promise.all(conditions.map((condition) => condition(options)))).some(Boolean);
    if (met) await release();
    return met;
  };
  return {
    ...settings,
    ...(own.tools && { tools: Object.fromEntries(tools.map(([name, tool]) => [name, run.tools.wrap(tool, name)])) }),
    ...(conditions.length > 0 && { stopWhen: (options: unknown) => stop(options).catch(releaseAndThrow) }),
    prepareStep: (options: StepOptions) => prepare(options).catch(releaseAndThrow),
    [finish]: async (step: StepResult) => {
      // Without the stop conditions, nothing would tell that this step was the last.
      await (conditions.length ? hold(step) : run.onStepFinish(step));
      await own[finish]?.(step);
    },
  };
}
