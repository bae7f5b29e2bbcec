"""The `openai` client, Azure's included: chat completions and Responses."""

from typing import Any

from runguard.integrations.api_clients import Api, Client
from runguard.integrations.chat import CHAT, RESPONSES
from runguard.integrations.patches import Patches


def guarded(client: Client) -> Client:
    """A guarded copy of a sync or async client, sharing its connections. Nothing is patched."""
    return _API.guarded(client)


def hook(patches: Patches) -> None:
    from openai import _base_client

    _API.hook(patches, _base_client)


def provider_of(client: Any) -> str | None:
    """None for another vendor's compatible server, whose models are priced by their names."""
    host = client.base_url.host
    return "openai" if host.endswith("api.openai.com") else "azure" if host.endswith(".azure.com") else None


_API = Api({"/chat/completions": CHAT, "/responses": RESPONSES}, provider_of)
