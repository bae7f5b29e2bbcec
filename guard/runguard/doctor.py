"""`runguard doctor`: finds a wrong URL, key, proxy or clock."""

import argparse
import os
import ssl
import time
from collections.abc import Callable
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from runguard.transport.feed import open_socket
from runguard.transport.server import Server, ServerError

TOLERATED_SKEW_S = 30


class Problem(Exception):
    """What is wrong, and what to do about it."""


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="runguard doctor", description="Check the connection to the server.")
    parser.add_argument("--url", default=os.environ.get("RUNGUARD_URL"), help="default: RUNGUARD_URL")
    options = parser.parse_args(arguments)
    try:
        if not options.url:
            raise ValueError("RUNGUARD_URL is not set, so agents here enforce on their own and report nowhere.")
        server = Server(options.url, os.environ.get("RUNGUARD_API_KEY"))
    except ValueError as error:
        print(f"FAIL  settings: {error}")
        return 1
    checks: list[tuple[str, Callable[[Server], str]]] = [("server", _reach), ("clock", _clock), ("websocket", _socket)]
    failed = False
    for name, check in checks:
        try:
            print(f"ok    {name}: {check(server)}")
        except Problem as problem:
            print(f"FAIL  {name}: {problem}")
            failed = True
            if check is _reach:
                break
    return int(failed)


def _reach(server: Server) -> str:
    proxy = _proxy_for(server.url)
    through = f" through the proxy {proxy}" if proxy else ""
    try:
        server.fetch_state("runguard-doctor", "runguard-doctor")
    except ServerError as error:
        if error.status in (401, 403) and not (proxy and error.status == 403):
            advice = "Check RUNGUARD_API_KEY: it must be an agent key that has not been revoked."
        elif isinstance(getattr(error.__cause__, "reason", None), ssl.SSLCertVerificationError):
            advice = "For a private CA, set SSL_CERT_FILE to its certificate."
        elif proxy:
            advice = "Check the proxy, or add the server's host to NO_PROXY."
        else:
            advice = "Check RUNGUARD_URL, and that the server is running."
        raise Problem(f"{error}{through}. {advice}") from None
    return f"{server.url} accepts the key{through}."


def _clock(server: Server) -> str:
    if server.clock is None:
        return "not compared, since the server sent no date."
    skew = time.time() - server.clock
    if abs(skew) > TOLERATED_SKEW_S:
        side = "ahead of" if skew > 0 else "behind"
        raise Problem(f"{abs(skew):,.0f} s {side} the server's. Daily budgets will reset at the wrong time.")
    return "agrees with the server's."


def _socket(server: Server) -> str:
    try:
        open_socket(server).close()
    except Exception as error:
        raise Problem(
            f"{str(error).partition(' -+-+- ')[0]}. Config edits will arrive by polling, some seconds late. "
            "Let the proxy pass websocket upgrades on /v1/live."
        ) from None
    return "config edits will be pushed."


def _proxy_for(url: str) -> str | None:
    """The proxy's host and port, without its password."""
    address = urlsplit(url)
    proxy = None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
    return proxy and proxy.rpartition("@")[2]
