"""An agent that knows nothing of RunGuard. Its arguments are the model's address and its own name."""

import sys
from contextlib import nullcontext

import openai
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SEARCH = {"name": "search", "parameters": {"type": "object"}}

url, name = sys.argv[1:]
provider = TracerProvider(resource=Resource({"service.name": name}))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=120)))
OpenAIInstrumentor().instrument(tracer_provider=provider)
client = openai.OpenAI(base_url=url, api_key="none")


def by_chat(history):
    reply = (
        client.chat.completions.create(
            model="gpt-4o", messages=history, tools=[{"type": "function", "function": SEARCH}]
        )
        .choices[0]
        .message
    )
    results = [{"role": "tool", "tool_call_id": call.id, "content": "No documents."} for call in reply.tool_calls or []]
    return results and [reply.model_dump(exclude_none=True), *results]


def by_responses(history):
    output = client.responses.create(model="gpt-4o", input=history, tools=[{"type": "function", **SEARCH}]).output
    calls = [item.model_dump(exclude_none=True) for item in output if item.type == "function_call"]
    return calls + [{"type": "function_call_output", "call_id": c["call_id"], "output": "No documents."} for c in calls]


for step, scope in (by_chat, nullcontext()), (by_responses, provider.get_tracer("app").start_as_current_span("job")):
    with scope:
        history = [{"role": "user", "content": f"What did Acme earn? Ask {step.__name__}."}]
        while more := step(history):
            history += more
provider.shutdown()
