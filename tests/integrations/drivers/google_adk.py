import uuid
from functools import cached_property

from google import genai
from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.models import Gemini
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from runguard.integrations.google_adk import guarded
from tests.integrations.drivers import Driver
from tests.integrations.drivers.clients import NO_CERTIFICATES


class LocalGemini(Gemini):
    model: str = "gemini-2.5-flash"

    @cached_property
    def api_client(self):
        unverified = {"verify": NO_CERTIFICATES, "ssl": NO_CERTIFICATES}
        options = types.HttpOptions(base_url=self.base_url, client_args=unverified, async_client_args=unverified)
        return genai.Client(api_key="none", vertexai=False, http_options=options)


def runner_for(agent, **options):
    return Runner(
        app_name="shop", agent=agent, session_service=InMemorySessionService(), auto_create_session=True, **options
    )


def last_text(events):
    return [event for event in events if event.content][-1].content.parts[0].text


class Adk(Driver):
    reports_cache_writes = False

    def set_up(self):
        runner = runner_for(LlmAgent(name="support", model=LocalGemini(base_url=self.url), tools=[self.search]))
        self.runner = guarded(runner) if self.explicit else runner

    def request(self, question, conversation):
        return {
            "user_id": "user",
            "session_id": conversation or uuid.uuid4().hex,
            "new_message": types.UserContent(question),
            "run_config": RunConfig(streaming_mode=StreamingMode.SSE if self.streaming else StreamingMode.NONE),
        }

    def run(self, question, conversation):
        return last_text(self.runner.run(**self.request(question, conversation)))

    async def arun(self, question, conversation):
        return last_text([event async for event in self.runner.run_async(**self.request(question, conversation))])
