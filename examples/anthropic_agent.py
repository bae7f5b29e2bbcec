"""A tool loop around the plain `anthropic` client."""

from anthropic import Anthropic
from offline_model import serve

import runguard

runguard.install(agent="support")


def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


client = Anthropic(base_url=serve(), api_key="offline")
tools = [{"name": "search", "input_schema": {"type": "object", "properties": {"query": {"type": "string"}}}}]
messages = [{"role": "user", "content": "Can I get a refund?"}]

try:
    while True:
        reply = client.messages.create(model="claude-haiku-4-5", max_tokens=500, messages=messages, tools=tools)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            break
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": search(**call.input)} for call in calls]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
except runguard.BreakerTripped as trip:
    print(trip)
