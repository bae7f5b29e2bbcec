/** A model call that throws never reaches `onStepFinish`, so the guard watches the model itself. */

import type { Model } from "./ai.js";

const originals = new WeakMap<object, object>();

export function watched<M extends Model>(model: M, onFailure: (error: unknown) => Promise<void>): M {
  if (typeof model === "string") return model;
  const original = originals.get(model) ?? model;
  const proxy = new Proxy(original, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (name !== "doGenerate" && name !== "doStream")
        return typeof member === "function" ? member.bind(target) : member;
      return async (...call: unknown[]) => {
        try {
          return await member.apply(target, call);
        } catch (error) {
          await onFailure(error);
          throw error;
        }
      };
    },
  });
  originals.set(proxy, original);
  return proxy as M;
}
