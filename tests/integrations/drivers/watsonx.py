import base64
import json
import warnings

import httpx
from ibm_watsonx_ai import APIClient, Credentials
from ibm_watsonx_ai.foundation_models import ModelInference

from runguard.integrations.chat.replies import ChatReply
from runguard.integrations.watsonx import guarded
from tests.integrations.drivers.clients import NO_CERTIFICATES, PARAMETERS, ClientLoop

TOKEN = "e30." + base64.b64encode(json.dumps({"exp": 2**32, "iat": 0}).encode()).decode() + ".x"


def model_for(url, http_clients=None, **options):
    """The library refuses plain HTTP, so by default each request is changed to that on its way out."""

    def without_tls(request):
        request.url = request.url.copy_with(scheme="http")

    async def awithout_tls(request):
        without_tls(request)

    if http_clients is None:
        http_clients = {
            "httpx_client": httpx.Client(verify=NO_CERTIFICATES, event_hooks={"request": [without_tls]}),
            "async_httpx_client": httpx.AsyncClient(verify=NO_CERTIFICATES, event_hooks={"request": [awithout_tls]}),
        }
    secure = url.replace("http:", "https:")
    with warnings.catch_warnings(action="ignore"):
        credentials = Credentials(url=secure, platform_url=secure, token=TOKEN)
        client = APIClient(credentials, project_id="project", scope_validation=False, **http_clients)
    if not http_clients:
        client.httpx_client.event_hooks = {"request": [without_tls]}
    return ModelInference(model_id="ibm/granite-4-h-small", api_client=client, validate=False, **options)


class Chat(ClientLoop):
    tools = [{"type": "function", "function": {"name": "search", "parameters": PARAMETERS}}]

    def set_up(self):
        self.model = guarded(model_for(self.url)) if self.explicit else model_for(self.url)

    def complete(self, messages):
        if not self.streaming:
            return self.model.chat(messages, tools=self.tools)
        return joined(self.model.chat_stream(messages, tools=self.tools))

    async def acomplete(self, messages):
        if not self.streaming:
            return await self.model.achat(messages, tools=self.tools)
        return joined([chunk async for chunk in await self.model.achat_stream(messages, tools=self.tools)])

    def take(self, response, messages):
        message = response["choices"][0]["message"]
        messages.append(message)
        for call in message.get("tool_calls") or ():
            result = self.search(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return None if message.get("tool_calls") else message["content"]


def joined(chunks):
    reply = ChatReply()
    for chunk in chunks:
        reply.add(chunk)
    response = reply.response()
    message = response["choices"][0]["message"]
    message["tool_calls"] = [
        {"id": call.pop("id"), "type": "function", "function": call} for call in message["tool_calls"]
    ]
    return response
