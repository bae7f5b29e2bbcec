"""A tool loop around the plain `openai` client."""

import json

from offline_model import serve
from openai import OpenAI

import runguard

runguard.install(agent="support")


def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


client = OpenAI(base_url=serve(), api_key="offline")
parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "search", "parameters": parameters}}]
messages = [{"role": "user", "content": "Can I get a refund?"}]

try:
    while True:
        reply = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools).choices[0].message
        if not reply.tool_calls:
            break
        messages.append(reply)
        for call in reply.tool_calls:
            result = search(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
except runguard.BreakerTripped as trip:
    print(trip)
