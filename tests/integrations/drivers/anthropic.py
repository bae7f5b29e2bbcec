import anthropic

from runguard.integrations.anthropic import guarded
from tests.integrations.drivers.clients import NO_CERTIFICATES, PARAMETERS, ClientLoop


def client_for(url, is_async=False):
    kind = anthropic.AsyncAnthropic if is_async else anthropic.Anthropic
    http = anthropic.DefaultAsyncHttpxClient if is_async else anthropic.DefaultHttpxClient
    return kind(base_url=url, api_key="none", max_retries=0, http_client=http(verify=NO_CERTIFICATES))


class Messages(ClientLoop):
    def set_up(self):
        client = client_for(self.url, self.is_async)
        self.client = guarded(client) if self.explicit else client

    def request(self, messages):
        tool = {"name": "search", "input_schema": PARAMETERS}
        return {"model": "claude-haiku-4-5", "max_tokens": 100, "messages": messages, "tools": [tool]}

    def complete(self, messages):
        if not self.streaming:
            return self.client.messages.create(**self.request(messages))
        with self.client.messages.stream(**self.request(messages)) as stream:
            return stream.get_final_message()

    async def acomplete(self, messages):
        if not self.streaming:
            return await self.client.messages.create(**self.request(messages))
        async with self.client.messages.stream(**self.request(messages)) as stream:
            return await stream.get_final_message()

    def take(self, response, messages):
        messages.append({"role": "assistant", "content": response.content})
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": self.search(**block.input)}
            for block in response.content
            if block.type == "tool_use"
        ]
        if not results:
            return response.content[0].text
        messages.append({"role": "user", "content": results})
        return None
