from runguard.integrations.patches import Patches
from runguard.integrations.vertex.clients import hook_clients


def hook(patches: Patches) -> None:
    from google.cloud import dialogflowcx_v3

    hook_clients(patches, dialogflowcx_v3)
