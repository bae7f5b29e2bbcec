"""The tool loop that a program writes around a bare client."""

import ssl

from tests.integrations.drivers import Driver

NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Loading the usual ones takes longer than a test, and the scripted model speaks plain HTTP."""

PARAMETERS = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


class ClientLoop(Driver):
    has_conversation_id = False
    gates_tools = False

    def run(self, question, conversation):
        messages = self.history(conversation)
        messages.append({"role": "user", "content": question})
        while (answer := self.take(self.complete(messages), messages)) is None:
            pass
        return answer

    async def arun(self, question, conversation):
        messages = self.history(conversation)
        messages.append({"role": "user", "content": question})
        while (answer := self.take(await self.acomplete(messages), messages)) is None:
            pass
        return answer

    def take(self, response, messages):
        """Add the reply and its tools' results to the messages. The result is the answer, if this is it."""
        raise NotImplementedError
