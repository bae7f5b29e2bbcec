"""Keeps channel addresses encrypted, as text."""

from base64 import b64decode, b64encode

from alerts.channels.address import Address
from alerts.channels.failures import DestinationDead
from dashboard import sealing


def seal(address: Address) -> str:
    return b64encode(sealing.seal(address)).decode()


def unseal(sealed: str) -> Address:
    fields = sealing.unseal(b64decode(sealed), dict[str, str])
    if fields is None:
        raise DestinationDead("Its secrets were saved under another RUNGUARD_SECRET_KEY. Enter them again.")
    return Address(fields)
