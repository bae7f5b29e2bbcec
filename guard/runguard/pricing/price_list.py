"""The prices that `genai-prices` ships. Importing it takes half a second, so an agent does that in a thread."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

logger = logging.getLogger("runguard")

LOAD_TIMEOUT_S = 10.0
REFRESH_S = 900
"""Some prices depend on the date or the time of day."""


class PriceList:
    def __init__(self) -> None:
        self._loaded = threading.Event()
        self._loader: threading.Thread | None = None
        self._waiting: deque[Callable[[], None]] = deque()
        self._awaited = False
        if hasattr(os, "register_at_fork"):
            # A child forked in mid-import would inherit a half-made module and a lock that nobody releases.
            os.register_at_fork(before=lambda: self.settle(LOAD_TIMEOUT_S))

    @property
    def ready(self) -> bool:
        return self._loaded.is_set()

    @property
    def owes_prices(self) -> bool:
        """Something was given to `when_ready`, and may not have run yet."""
        return self._awaited and self._loader is not None and self._loader.is_alive()

    def load_in_background(self) -> None:
        if self._loader is None:
            self._loader = threading.Thread(target=self._load, name="runguard-prices", daemon=True)
            self._loader.start()
            # An exit that catches the thread inside pydantic's Rust code aborts the process.
            atexit.register(self.settle, LOAD_TIMEOUT_S)

    def wait(self, timeout: float | None = LOAD_TIMEOUT_S) -> bool:
        self.load_in_background()
        return self._loaded.wait(timeout)

    def when_ready(self, action: Callable[[], None]) -> None:
        self._awaited = True
        self._waiting.append(action)
        if self.ready:
            self._run_waiting()

    def settle(self, timeout: float) -> None:
        """If the list is loading, wait for it and for what `when_ready` was given."""
        if self._loader is not None and self._loader.is_alive() and self._loader is not threading.current_thread():
            self._loader.join(timeout)

    def rates(self, model: str, provider: str | None, input_tokens: int) -> dict[str, float]:
        """Dollars per million tokens and per request, as the config's `prices` has them. Empty if unknown."""
        prices = _look_up(model, provider, int(time.time() // REFRESH_S))
        return {name: _at_tier(tiers, input_tokens) for name, tiers in prices.items()}

    def _load(self) -> None:
        try:
            from genai_prices.data_snapshot import get_snapshot

            get_snapshot()
        except Exception:
            logger.exception("The price list did not load; models without a price of yours count as unpriced.")
        self._loaded.set()
        self._run_waiting()

    def _run_waiting(self) -> None:
        with suppress(IndexError):
            while True:
                self._waiting.popleft()()


Tiers = list[tuple[int, float]]
"""A rate, by the prompt size above which it applies to the whole call; largest first."""


@lru_cache(maxsize=1024)
def _look_up(model: str, provider: str | None, _period: int) -> dict[str, Tiers]:
    # Routers name models as "openai/gpt-4o" or "openai:gpt-4o", and Gemini as "models/gemini-2.5-pro".
    # The list knows Bedrock's names only under their provider.
    host, _, bare = model.rpartition("/")
    names = (model, provider), (model, None), (bare, host), (bare, None), (bare.partition(":")[2], None), (bare, "aws")
    for name, provider_id in names:
        try:
            from genai_prices import Usage, calc_price

            prices = calc_price(Usage(), name, provider_id=provider_id or None).model_price
        except (LookupError, ImportError):
            continue
        rates = {key: getattr(prices, f"{key}_mtok") for key in ("input", "output", "cache_read", "cache_write")}
        found = {key: _tiers(rate) for key, rate in rates.items() if rate is not None}
        if prices.requests_kcount is not None:
            found["request"] = [(start, rate / 1000) for start, rate in _tiers(prices.requests_kcount)]
        return {"input": [(-1, 0.0)], "output": [(-1, 0.0)]} | found  # a listed model may be free
    return {}


def _tiers(rate: Any) -> Tiers:
    tiers = [(tier.start, float(tier.price)) for tier in reversed(getattr(rate, "tiers", ()))]
    return [*tiers, (-1, float(getattr(rate, "base", rate)))]


def _at_tier(tiers: Tiers, input_tokens: int) -> float:
    return next(rate for start, rate in tiers if input_tokens > start)


price_list = PriceList()
