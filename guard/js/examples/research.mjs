// An agent that would search for ever. It needs no model key, only a RunGuard server:
//   RUNGUARD_URL=http://127.0.0.1:8000 RUNGUARD_API_KEY=... node research.mjs
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { BreakerTripped, guard } from "runguard-ai";

const model = new MockLanguageModelV3({
  modelId: "gpt-4o-mini",
  doGenerate: async () => ({
    content: [
      { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "search", input: '{"query": "Acme revenue"}' },
    ],
    finishReason: { unified: "tool-calls" },
    usage: { inputTokens: { total: 900 }, outputTokens: { total: 20 } },
    warnings: [],
  }),
});
const search = tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => "No documents match." });

const run = guard({ agentId: "research", config: { budgetUsd: 2 } });
try {
  await run.wire(generateText)({ model, prompt: "What did Acme earn?", tools: { search }, stopWhen: stepCountIs(100) });
} catch (error) {
  if (!(error instanceof BreakerTripped)) throw error;
  console.log(`After ${error.steps.length} steps: ${error.message}`);
}
