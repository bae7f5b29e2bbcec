import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  ai,
  api,
  finding,
  fresh,
  guarded,
  looping,
  nothing,
  scripted,
  settings,
  storedSessions,
  storedStops,
  toolOf,
  tripOf,
  working,
} from "./support.js";

async function streamed(result) {
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return { text: await result.text };
}

/** So that a report which nobody waits for is still on its way when the test looks. */
const slowly = (...request) => sleep(30).then(() => fetch(...request));

const ways = {
  "the hooks by hand": (run, { tools, ...rest }) =>
    ai.generateText({
      ...rest,
      tools: { search: run.tools.wrap(tools.search) },
      onStepFinish: run.onStepFinish,
      prepareStep: run.prepareStep,
    }),
  generateText: (run, given) => run.wire(ai.generateText)(given),
  streamText: (run, given) => streamed(run.wire(ai.streamText)({ ...given, onError: () => {} })),
  "an agent": (run, { prompt, ...rest }) => new ai.ToolLoopAgent(run.wire(rest)).generate({ prompt }),
  "a streaming agent": async (run, { prompt, ...rest }) =>
    streamed(await new (run.wire(ai.ToolLoopAgent))({ ...rest, onError: () => {} }).stream({ prompt })),
};

for (const [way, call] of Object.entries(ways)) {
  test(`${way}: an endless loop is steered, then stopped`, async () => {
    const told = [];
    const run = guarded({ config: { spiralMinRepeats: 4 }, onTrip: (trip) => told.push(trip.reason) });
    const { model, requests, steered } = looping();
    const trip = await tripOf(call(run, settings(model, nothing)));
    assert.equal(requests.length, 6);
    assert.equal(steered()[0], 5);
    assert.deepEqual([trip.reason, trip.steps.length, told], ["tool_spiral", 6, ["tool_spiral"]]);
    assert.deepEqual(await storedStops(run), ["tool_spiral"]);
  });

  test(`${way}: a healthy run sends what it would unguarded, and is stored before it returns`, async () => {
    const script = (n) => ({
      input: 1000,
      cached: 400,
      ...(n < 3 ? { calls: [["search", { page: n }]] } : { text: "Done." }),
    });
    const tools = { search: toolOf(async ({ page }) => ({ page })) };
    const [bare, watched, run] = [scripted(script), scripted(script), guarded()];
    await ai.generateText(settings(bare.model, tools));
    assert.equal((await call(run, settings(watched.model, tools))).text, "Done.");
    const sent = ({ requests }) =>
      JSON.stringify(requests.map(({ prompt, tools, toolChoice }) => [prompt, tools, toolChoice]));
    assert.equal(sent(watched), sent(bare));
    const [session] = await storedSessions(run);
    assert.deepEqual([session.steps, session.input_tokens, session.output_tokens], [6, 3000, 60]);
    assert.ok(Math.abs(session.cost_usd - (3 * (600 * 2.5 + 400 * 1.25 + 20 * 10)) / 1e6) < 1e-9);
  });

  test(`${way}: a run that its stop condition ends is stored before it returns`, async () => {
    const run = guarded({ fetch: slowly });
    await call(run, settings(working(9).model, finding, { stopWhen: ai.stepCountIs(3) }));
    assert.equal((await storedSessions(run))[0].tool_calls, 3);
  });

  test(`${way}: a stopped run can end with one closing answer`, async () => {
    const run = guarded({ config: { onStop: "answer", maxTurns: 2 } });
    const { model, requests } = working(40);
    assert.equal((await call(run, settings(model, finding))).text, "Closing.");
    assert.deepEqual([requests.length, run.trip.reason], [3, "step_limit"]);
  });
}

test("stopWhen ends a loop, or a spent cap, without an error", async () => {
  for (const [config, calls, reason] of [
    [{ spiralMinRepeats: 4 }, 6, "tool_spiral"],
    [{ maxTurns: 2 }, 2, "step_limit"],
  ]) {
    const [run, { model, requests }] = [guarded({ config }), looping()];
    const result = await run.wire(ai.generateText)(
      settings(model, nothing, { stopWhen: [ai.stepCountIs(40), run.stopWhen] }),
    );
    assert.deepEqual([result.steps.length, requests.length, run.trip.reason], [calls, calls, reason]);
    assert.deepEqual(await storedStops(run), [reason]);
  }
});

test("a run that ends exactly at its cap is not a trip", async () => {
  const run = guarded({ config: { maxTurns: 3, maxToolCalls: 2 } });
  await run.wire(ai.generateText)(settings(working(3).model, finding, { stopWhen: [run.stopWhen] }));
  assert.deepEqual(await storedStops(run), []);
});

test("a step costs one request", async () => {
  for (const way of ["generateText", "streamText", "an agent"]) {
    let asked = 0;
    const run = guarded({ fetch: (...request) => ++asked && fetch(...request) });
    await ways[way](run, settings(working(6).model, finding));
    assert.equal(asked, 6 + 1, way);
  }
});

test("the last step is stored however the run ends", async () => {
  const fail = () => assert.fail("the caller's own");
  const aborting = new AbortController();
  for (const ending of [
    { stopWhen: undefined },
    { stopWhen: fail },
    { prepareStep: ({ stepNumber }) => (stepNumber ? fail() : undefined) },
    { abortSignal: aborting.signal, tools: { search: toolOf(async () => aborting.abort()) } },
  ]) {
    const run = guarded({ fetch: slowly });
    await Promise.allSettled([run.wire(ai.generateText)(settings(working(9).model, finding, ending))]);
    assert.equal((await storedSessions(run))[0].tool_calls, 1, Object.keys(ending)[0]);
  }
});

test("a step's report does not wait for the caller's slow hook", { timeout: 60_000 }, async () => {
  const run = guarded();
  const onStepFinish = async () => {
    while (!(await storedSessions(run))[0].tool_calls) await sleep(20);
  };
  await run.wire(ai.generateText)(settings(working(3).model, finding, { onStepFinish }));
  assert.equal((await storedSessions(run))[0].steps, 6);
});

test("parallel calls cost no requests, and cannot slip under a cap", async () => {
  let [asked, ran] = [0, 0];
  const run = guarded({ config: { maxToolCalls: 12 }, fetch: (...request) => ++asked && fetch(...request) });
  const { model, requests } = scripted(() => ({
    calls: Array.from({ length: 5 }, () => ["search", { query: fresh() }]),
  }));
  const trip = await tripOf(
    run.wire(ai.generateText)(settings(model, { search: toolOf(async () => ++ran && fresh()) })),
  );
  assert.deepEqual([trip.reason, ran, requests.length, asked], ["step_limit", 12, 3, 1 + 3 + 1]);
  assert.deepEqual(await storedStops(run), ["step_limit"]);
});

test("concurrent runs do not mix", async () => {
  const stuck = guarded();
  const healthy = guarded({ agentId: stuck.agentId });
  const [trip, result] = await Promise.all([
    tripOf(stuck.wire(ai.generateText)(settings(looping().model, nothing))),
    healthy.wire(ai.generateText)(settings(working(10).model, finding)),
  ]);
  assert.deepEqual([trip.sessionId, result.steps.length, healthy.trip], [stuck.sessionId, 10, undefined]);
});

test("a second request continues the session, with the results of tools that ran elsewhere", async () => {
  const first = guarded({ sessionId: "chat", config: { maxTurns: 2 } });
  const tools = { ...finding, confirm: ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }) }) };
  const { model, requests } = scripted(() => ({
    calls: [
      ["search", { query: fresh() }],
      ["confirm", {}],
    ],
  }));
  const { response } = await first.wire(ai.generateText)(settings(model, tools));
  const confirmed = {
    type: "tool-result",
    toolCallId: "call-1-1",
    toolName: "confirm",
    output: { type: "text", value: "yes" },
  };
  const messages = [{ role: "user", content: "Hi" }, ...response.messages, { role: "tool", content: [confirmed] }];
  const again = () =>
    guarded({ agentId: first.agentId, sessionId: "chat", config: { maxTurns: 2 } }).wire(ai.generateText)({
      model,
      tools,
      messages,
    });
  await again();
  assert.equal((await storedSessions(first))[0].tool_calls, 3);
  assert.deepEqual([(await tripOf(again())).reason, requests.length], ["step_limit", 2]);
});

test("an edit on the dashboard reaches a run in progress", async () => {
  const run = guarded({ config: { maxTurns: 30 } });
  const { model, requests } = working(40);
  const onStepFinish = () => api(`agents/${run.agentId}/config`, "PATCH", { max_turns: 2 });
  await tripOf(run.wire(ai.generateText)(settings(model, finding, { onStepFinish })));
  assert.equal(requests.length, 2);
});

test("shadow mode records the stop and changes nothing", async () => {
  const [run, { model, requests, steered }] = [guarded({ config: { mode: "shadow" } }), looping()];
  await run.wire(ai.generateText)(settings(model, nothing, { stopWhen: ai.stepCountIs(10) }));
  assert.deepEqual([requests.length, steered(), await storedStops(run)], [10, [], ["tool_spiral"]]);
});

test("the caller's own prepareStep, streaming tools and odd results are kept", async () => {
  const other = working(3);
  const cyclic = { big: 1n, text: "\0\ud83d" };
  cyclic.self = cyclic;
  const search = {
    ...toolOf(async function* () {
      yield "half";
      yield cyclic;
    }),
    toModelOutput: () => ({ type: "text", value: "seen" }),
  };
  const run = guarded();
  const result = await run.wire(ai.streamText)(
    settings(looping().model, { search }, { prepareStep: () => ({ model: other.model }) }),
  );
  assert.deepEqual([await result.text, other.requests.length], ["Done.", 3]);
  assert.equal((await storedSessions(run))[0].tool_calls, 2);
});

test("a long result is cut for the tool that has a limit", async () => {
  const run = guarded({ config: { tools: { search: { maxSingleResultTokens: 5 } } } });
  const { model } = scripted((n) =>
    n === 1
      ? {
          calls: [
            ["search", {}],
            ["read", {}],
          ],
        }
      : { text: "Done." },
  );
  const long = toolOf(async () => "x".repeat(1020));
  const { steps } = await run.wire(ai.generateText)(settings(model, { search: long, read: long }));
  assert.deepEqual(
    steps[0].toolResults.map((result) => result.output),
    [`${"x".repeat(20)}\n[truncated by RunGuard: 1,000 more characters]`, "x".repeat(1020)],
  );
});
