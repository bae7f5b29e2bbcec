"""A tool loop around watsonx.ai's `ModelInference`."""

import base64
import json

import httpx
from ibm_watsonx_ai import APIClient, Credentials
from ibm_watsonx_ai.foundation_models import ModelInference
from offline_model import reply

import runguard

runguard.install(agent="support", preset="watsonx")


@runguard.tool
def search(query: str) -> str:
    return "No results."


def stand_in(request: httpx.Request) -> httpx.Response:
    return httpx.Response(200, json=reply(request.url.path, json.loads(request.content)))


# The library speaks only HTTPS, so the stand-in answers through a transport, and the token is a dummy.
offline = httpx.MockTransport(stand_in)
token = "e30." + base64.b64encode(b'{"exp": 4294967296, "iat": 0}').decode() + ".x"
credentials = Credentials(url="https://127.0.0.1", platform_url="https://127.0.0.1", token=token)
client = APIClient(credentials, project_id="demo", scope_validation=False, httpx_client=httpx.Client(transport=offline))

model = ModelInference(model_id="ibm/granite-4-h-small", api_client=client, validate=False)
parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "search", "parameters": parameters}}]
messages = [{"role": "user", "content": "Can I get a refund?"}]

try:
    while (message := model.chat(messages, tools=tools)["choices"][0]["message"]).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            result = search(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
except runguard.BreakerTripped as trip:
    print(trip)
