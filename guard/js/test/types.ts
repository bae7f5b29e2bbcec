/** Never run: `npm run lint` compiles it against both versions of the AI SDK. */

import { generateText, type LanguageModel, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import { guard } from "runguard-ai";
import { z } from "zod";

declare const model: LanguageModel;

const search = tool({
  inputSchema: z.object({ query: z.string() }),
  execute: async ({ query }) => ({ hits: [query] }),
});
const run = guard({ agentId: "research", config: { spiralSimilarity: 0.7, tools: { search: { polling: true } } } });

const byHand = await generateText({
  model,
  prompt: "Find it.",
  tools: { search: run.tools.wrap(search) },
  onStepFinish: run.onStepFinish,
  prepareStep: run.prepareStep,
  stopWhen: [stepCountIs(9), run.stopWhen],
});
byHand.staticToolResults[0]?.output.hits satisfies string[] | undefined;

const wired = await run.wire(generateText)({
  model,
  messages: [{ role: "user", content: "Find it." }],
  tools: { search },
  toolChoice: "auto",
  onStepFinish: (step) => void (step.text satisfies string),
  prepareStep: ({ stepNumber }) => (stepNumber > 3 ? { toolChoice: "none" } : undefined),
});
wired.staticToolResults[0]?.output.hits satisfies string[] | undefined;
// @ts-expect-error The tools keep their types.
wired.staticToolResults[0]?.output.misses;

streamText(run.wire({ model, prompt: "Find it.", tools: { search } }));
const agent = new ToolLoopAgent(run.wire({ model, tools: { search }, stopWhen: stepCountIs(9) }));
const answered = await agent.generate({ prompt: "Find it." });
// @ts-expect-error The tools keep their types.
answered.staticToolResults[0]?.output.misses;
const GuardedAgent = run.wire(ToolLoopAgent);
new GuardedAgent({ model, tools: { search }, onStepFinish: (step) => void (step.text satisfies string) });
new ToolLoopAgent({ model, tools: { search }, prepareStep: run.prepareStep, onStepFinish: run.onStepFinish });

// @ts-expect-error No such field.
guard({ agentId: "research", config: { budget: 2 } });
