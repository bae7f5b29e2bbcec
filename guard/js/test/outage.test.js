import assert from "node:assert/strict";
import { createServer } from "node:http";
import { beforeEach, test } from "node:test";
import { ai, finding, guarded, looping, nothing, settings, storedSessions, tripOf, working } from "./support.js";

beforeEach((t) => t.mock.method(console, "warn", () => {}));

/** A server that takes requests and never answers them properly. */
async function silent(t, respond = () => {}) {
  const server = createServer(respond);
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, timeoutMs: 100 };
}

test("a silent server costs one timeout, and a loop ends at the local cap", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  let asked = 0;
  const options = { ...(await silent(t)), offlineMaxSteps: 7, fetch: (...request) => ++asked && fetch(...request) };
  assert.equal((await guarded(options).wire(ai.generateText)(settings(working(5).model, finding))).text, "Done.");
  const { model, requests } = looping();
  const trip = await tripOf(guarded(options).wire(ai.generateText)(settings(model, nothing)));
  assert.deepEqual([trip.reason, requests.length, asked], ["step_limit", 7, 1]);
});

test("the code's own counts hold without the server", async (t) => {
  for (const [config, calls] of [
    [{ maxTurns: 3 }, 3],
    [{ maxToolCalls: 3 }, 4],
  ]) {
    const { model, requests } = looping();
    await tripOf(guarded({ ...(await silent(t)), config }).wire(ai.generateText)(settings(model, nothing)));
    assert.equal(requests.length, calls);
  }
});

test("failing closed calls no model", async (t) => {
  const { model, requests } = looping();
  const trip = await tripOf(
    guarded({ ...(await silent(t)), failClosed: true }).wire(ai.generateText)(settings(model, nothing)),
  );
  assert.deepEqual([trip.field, requests.length], ["failClosed", 0]);
});

test("a redirect is not followed, and an answer that stalls is given up", async (t) => {
  for (const client of [{}, { fetch }]) {
    const paths = [];
    const redirecting = await silent(t, (request, response) => {
      paths.push(request.url);
      response.writeHead(307, { Location: "/elsewhere" }).end();
    });
    const stalling = await silent(t, (_, response) => response.write("{"));
    for (const server of [{ ...redirecting, timeoutMs: 60_000 }, stalling]) {
      const run = guarded({ ...server, ...client });
      assert.equal((await run.wire(ai.generateText)(settings(working(2).model, finding))).text, "Done.");
    }
    assert.deepEqual(paths, ["/v1/steps"]);
  }
});

test("a wrong key is named, and the run goes on", async () => {
  const { text } = await guarded({ apiKey: "wrong" }).wire(ai.generateText)(settings(working(2).model, finding));
  assert.equal(text, "Done.");
  assert.match(console.warn.mock.calls[0].arguments[0], /refused the agent key/);
});

test("steps from an outage are stored once, also those whose answer was lost", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  let [asked, steps] = [0, 0];
  const lossy = async (...request) => {
    const response = await fetch(...request);
    if (++asked === 2 || asked === 3) throw new Error("the answer was lost");
    return response;
  };
  const run = guarded({ fetch: lossy });
  const onStepFinish = () => ++steps === 3 && t.mock.timers.tick(60_000);
  await run.wire(ai.generateText)(settings(working(5).model, finding, { onStepFinish }));
  const [session] = await storedSessions(run);
  assert.deepEqual([session.steps, session.model_calls, session.tool_calls], [10, 5, 4]);
});
