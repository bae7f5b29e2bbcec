/** Adds a run's hooks to the settings of a call or an agent, keeping the caller's own. */

import type { StepChanges, StepOptions, StepResult } from "./ai.js";
import type { Run } from "./run.js";

type OnStep = (step: StepResult) => unknown;
type Prepare = (options: StepOptions) => PromiseLike<StepChanges | undefined> | StepChanges | undefined;

interface Hooks {
  tools?: Record<string, object>;
  prepareStep?: Prepare;
  experimental_prepareStep?: Prepare;
  onStepFinish?: OnStep;
  /** Version 7's name for `onStepFinish`, which it then ignores. */
  onStepEnd?: OnStep;
}

export function wired<T extends object>(run: Run, target: T): T {
  if (typeof target !== "function") return withHooks(run, target);
  return new Proxy(target, {
    apply: (call, self, [settings]) => Reflect.apply(call, self, [withHooks(run, settings)]),
    construct: (agent, [settings], subclass) => Reflect.construct(agent, [withHooks(run, settings)], subclass),
  });
}

function withHooks<S extends object>(run: Run, settings: S): S {
  const own = settings as Hooks;
  const finish = own.onStepEnd ? "onStepEnd" : "onStepFinish";
  const tools = Object.entries(own.tools ?? {}).map(([name, tool]) => [name, run.tools.wrap(tool, name)]);
  return {
    ...settings,
    ...(own.tools && { tools: Object.fromEntries(tools) }),
    prepareStep: async (options: StepOptions) => {
      const changes = await (own.prepareStep ?? own.experimental_prepareStep)?.(options);
      const { model = options.model, messages = options.messages } = changes ?? {};
      return { ...changes, ...(await run.prepareStep({ ...options, model, messages })) };
    },
    [finish]: async (step: StepResult) => {
      await run.onStepFinish(step);
      await own[finish]?.(step);
    },
  };
}
