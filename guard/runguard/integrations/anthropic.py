"""The `anthropic` client, with its beta, Bedrock and Vertex forms."""

from typing import Any

from runguard.integrations.api_clients import Api, Client
from runguard.integrations.chat import ANTHROPIC
from runguard.integrations.patches import Patches

CLOUDS = {"Bedrock": "aws", "Vertex": "google"}


def guarded(client: Client) -> Client:
    """A guarded copy of a sync or async client, sharing its connections. Nothing is patched."""
    return _API.guarded(client)


def hook(patches: Patches) -> None:
    from anthropic import _base_client

    _API.hook(patches, _base_client)


def _provider_of(client: Any) -> str:
    return next((provider for cloud, provider in CLOUDS.items() if cloud in type(client).__name__), "anthropic")


_API = Api({"/v1/messages": ANTHROPIC}, _provider_of)
