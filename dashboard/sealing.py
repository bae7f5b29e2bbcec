"""Encrypts what must not lie in the database in the clear, with a key derived from the server's secret key."""

import logging
import os
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from django.conf import settings
from django.utils.crypto import salted_hmac
from isal import isal_zlib

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

logger = logging.getLogger(__name__)

T = TypeVar("T")
NONCE_BYTES = 12


def seal(value: Any) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _cipher(settings.SECRET_KEY).encrypt(nonce, isal_zlib.compress(msgspec.msgpack.encode(value)), None)


def unseal(sealed: bytes | memoryview | None, kind: type[T]) -> T | None:
    """None for nothing, and for what another secret key or version sealed."""
    from cryptography.exceptions import InvalidTag

    if not sealed:
        return None
    try:
        packed = _cipher(settings.SECRET_KEY).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
        return msgspec.msgpack.decode(isal_zlib.decompress(packed), type=kind)
    except (InvalidTag, msgspec.DecodeError):
        logger.warning("Something that was stored encrypted cannot be read. Has RUNGUARD_SECRET_KEY changed?")
        return None


@cache
def _cipher(secret: str) -> "AESGCM":
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(salted_hmac("runguard.sealing", "", secret, algorithm="sha256").digest())
