"""Decides which URLs a channel may use, so that alerts are no way into the server's own network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from alerts.channels.address import BadAddress

ALLOW = "The server's operator can allow it with RUNGUARD_ALLOW_PRIVATE_DESTINATIONS=1."
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_CARRIERS = [ip_network(network) for network in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


def check_url(url: str, vendor_hosts: tuple[str, ...] = ()) -> None:
    """Raise `BadAddress` unless a channel may be saved with this URL."""
    # A name that does not resolve today may tomorrow; every attempt checks it again.
    with suppress(socket.gaierror):
        vet(url, vendor_hosts)


def vet(url: str, vendor_hosts: tuple[str, ...] = (), by_operator: bool = False) -> tuple[Url, list[str]]:
    """The URL's parts and the hosts to connect to. Looking the name up again could give another answer."""
    parts = _parsed(url)
    host = (parts.host or "").strip("[]")
    if parts.scheme == "https" and host in vendor_hosts and parts.port in (None, 443):
        return parts, [host]  # the certificate proves who answers
    private_allowed = by_operator or settings.ALLOW_PRIVATE_DESTINATIONS
    if vendor_hosts and not private_allowed:
        raise BadAddress("url", f"The URL must start with {' or '.join(f'https://{h}/' for h in vendor_hosts)}.")
    if parts.scheme != "https" and not private_allowed:
        raise BadAddress("url", f"The URL uses plain HTTP. {ALLOW}")
    found = resolve(host)
    for address in map(_unwrapped, found):
        if address.is_link_local or address.is_multicast:
            raise BadAddress("url", "The URL leads to a link-local or multicast address, which is never allowed.")
        if not (private_allowed or is_public(address)):
            raise BadAddress("url", f"The URL leads to a private address. {ALLOW}")
    return parts, found


def resolve(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not (address.is_reserved or getattr(address, "is_site_local", False))


def _parsed(url: str) -> Url:
    with suppress(LocationParseError, UnicodeError):
        parts = parse_url(url)
        if parts.auth:
            raise BadAddress("url", "The URL may not hold a user name or password.")
        # Parsers disagree about backslashes and spaces, and so about the host.
        unambiguous = url.isprintable() and not {" ", "\\"} & set(url)
        if parts.scheme in ("http", "https") and parts.host and parts.host.encode("idna") and unambiguous:
            return parts
    raise BadAddress("url", "Enter a full URL that starts with https://.")


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _CARRIERS):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address
