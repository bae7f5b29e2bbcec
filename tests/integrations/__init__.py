"""The frameworks' own telemetry is off, here and in subprocesses, so that nothing tries to leave the machine."""

import os

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_BANNER="1",
)
