import json

import openai

from runguard.integrations.openai import guarded
from tests.integrations.drivers.clients import NO_CERTIFICATES, PARAMETERS, ClientLoop


def client_for(url, is_async=False):
    kind, http = (
        (openai.AsyncOpenAI, openai.DefaultAsyncHttpxClient) if is_async else (openai.OpenAI, openai.DefaultHttpxClient)
    )
    return kind(base_url=f"{url}/v1", api_key="none", max_retries=0, http_client=http(verify=NO_CERTIFICATES))


class OpenAILoop(ClientLoop):
    def set_up(self):
        client = client_for(self.url, self.is_async)
        self.client = guarded(client) if self.explicit else client


class Chat(OpenAILoop):
    def request(self, messages):
        tool = {"type": "function", "function": {"name": "search", "parameters": PARAMETERS, "strict": True}}
        return {"model": "gpt-4o", "messages": messages, "tools": [tool]}

    def complete(self, messages):
        if not self.streaming:
            return self.client.chat.completions.create(**self.request(messages))
        with self.client.chat.completions.stream(**self.request(messages)) as stream:
            return stream.get_final_completion()

    async def acomplete(self, messages):
        if not self.streaming:
            return await self.client.chat.completions.create(**self.request(messages))
        async with self.client.chat.completions.stream(**self.request(messages)) as stream:
            return await stream.get_final_completion()

    def take(self, response, messages):
        message = response.choices[0].message
        messages.append(message)
        for call in message.tool_calls or ():
            result = self.search(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return None if message.tool_calls else message.content


class Responses(OpenAILoop):
    def request(self, items):
        tool = {"type": "function", "name": "search", "parameters": PARAMETERS}
        return {"model": "gpt-4o", "input": items, "tools": [tool]}

    def complete(self, items):
        if not self.streaming:
            return self.client.responses.create(**self.request(items))
        return list(self.client.responses.create(**self.request(items), stream=True))[-1].response

    async def acomplete(self, items):
        if not self.streaming:
            return await self.client.responses.create(**self.request(items))
        async with self.client.responses.stream(**self.request(items)) as stream:
            return await stream.get_final_response()

    def take(self, response, items):
        items += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        for call in calls:
            result = self.search(**json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
        return None if calls else response.output_text
