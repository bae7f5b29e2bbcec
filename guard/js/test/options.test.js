import assert from "node:assert/strict";
import { test } from "node:test";
import { guard } from "runguard-ai";
import { ai, guarded, looping, nothing, settings, tripOf } from "./support.js";

for (const [options, message] of [
  [{ config: { spiralSimilarty: 0.7 } }, /config\.spiralSimilarty: no such field; did you mean spiralSimilarity\?/],
  [{ config: { budget_usd: 2 } }, /did you mean budgetUsd\?/],
  [{ config: { constructor: 2 } }, /no such field/],
  [{ config: { budgetUsd: "2" } }, /must be a finite number, not "2"/],
  [{ config: { maxTurns: 1.5 } }, /must be a whole number/],
  [{ config: { spiralSimilarity: 7 } }, /must be at most 1/],
  [{ config: { mode: "on" } }, /one of enforce, shadow, off/],
  [{ config: { actions: { tool_spirals: "log" } } }, /did you mean tool_spiral\?/],
  [
    { config: { tools: { get_status: { poling: true } } } },
    /tools\.get_status\.poling: no such field; did you mean polling/,
  ],
  [{ sessionID: "a" }, /did you mean sessionId\?/],
  [{ sessionId: "a".repeat(201) }, /at most 200 characters/],
  [{ url: "localhost:8000" }, /must look like http/],
]) {
  test(`refuses ${JSON.stringify(options).slice(0, 80)}`, () => {
    assert.throws(() => guard({ agentId: "a", ...options }), { name: "ConfigError", message });
  });
}

test("wiring that cannot stop a run warns, and still refuses the tools", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const run = guarded({ config: { spiralMinRepeats: 4 } });
  const tools = { search: run.tools.wrap(nothing.search) };
  const more = { onStepFinish: run.onStepFinish, stopWhen: ai.stepCountIs(9) };
  const { steps } = await ai.generateText(settings(looping().model, tools, more));
  assert.match(warn.mock.calls[0].arguments[0], /cannot be steered or stopped.*prepareStep/);
  assert.equal(steps.flatMap((step) => step.toolResults).length, 6);
});

test("prepareStep alone stops a loop", async () => {
  const [run, { model, requests }] = [guarded({ config: { spiralMinRepeats: 4 } }), looping()];
  await tripOf(ai.generateText(settings(model, nothing, { prepareStep: run.prepareStep })));
  assert.equal(requests.length, 6);
});
