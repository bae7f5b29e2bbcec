"""Makes what a client sent safe to store. Nothing here refuses: a bad value is replaced."""

import time
from functools import lru_cache
from itertools import islice

import msgspec
from msgspec.structs import replace

from dashboard.history.agents import agent_name
from runguard.config import SETTINGS, Layers
from runguard.config.layers import understood
from runguard.engine.events import Attempt, Configured, Reading, Reconciled, Repriced
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry
from runguard.privacy import clip, scrub_entry, scrub_label
from runguard.steering import steering_message
from runguard.transport.wire import Slice
from runguard.values import LARGEST, NAME_CHARS, amount, count, name_of, storable

MOST_CHARS = int(SETTINGS["capture_chars"].high or 0)
MOST_LABELS = 50
MOST_STATE_BYTES = 1_000_000
MOST_CONFIG_BYTES = 256_000
CLOCK_TOLERANCE_S = 5.0


def clean(piece: Slice) -> None:
    piece.agent = agent_name(piece.agent)
    piece.session_id = name_of(piece.session_id)
    piece.parent = piece.parent and name_of(piece.parent)
    labels = islice(piece.labels.items(), MOST_LABELS)
    piece.labels = {name_of(name): scrub_label(name, value) for name, value in labels}
    if piece.state and len(piece.state) > MOST_STATE_BYTES:
        piece.state = None
    now = time.time()
    for entry in piece.entries:
        if not 0 <= entry.time <= now + CLOCK_TOLERANCE_S:  # a step in the future would dodge retention
            entry.time = now
        _clean_event(entry)
        if entry.verdict:
            _clean_verdict(entry.verdict)
        if entry.text or entry.args or entry.steering:
            entry.text = entry.text and clip(entry.text, MOST_CHARS)
            entry.args = entry.args and clip(entry.args, MOST_CHARS)
            entry.steering = entry.steering and clip(entry.steering, MOST_CHARS)
            scrub_entry(entry)


def correct_clock(slices: list[Slice], behind_s: float, oldest: float) -> None:
    """Move entries to our clock. One still older than `oldest` would be deleted unseen, so it counts as new."""
    shift, now = behind_s if abs(behind_s) > CLOCK_TOLERANCE_S else 0.0, time.time()
    for piece in slices:
        for entry in piece.entries:
            entry.time = entry.time + shift if entry.time + shift >= oldest else now


def remove_text(piece: Slice) -> None:
    """Leave what its writer would have sent under `capture="none"`."""
    for entry in piece.entries:
        entry.args = entry.text = None
        if entry.steering:
            entry.steering = steering_message(entry.verdict, None) if entry.verdict else None


def _clean_event(entry: Entry) -> None:
    event = entry.event
    if isinstance(event, Reading | Attempt):
        event.name, event.agent = _name(event.name), _name(event.agent)
        if not 0 <= event.depth <= LARGEST:
            event.depth = count(event.depth) or 0
        if event.at is not None and not 0 <= event.at <= LARGEST:
            event.at = None
    if isinstance(event, Reading):
        if event.duration is not None and not 0 <= event.duration <= LARGEST:
            event.duration = None
        if not (0 <= event.input_tokens <= LARGEST and 0 <= event.output_tokens <= LARGEST):
            event.input_tokens, event.output_tokens = count(event.input_tokens) or 0, count(event.output_tokens) or 0
    elif isinstance(event, Configured):
        encoded = msgspec.msgpack.encode(event.layers)
        event.layers = _layers(encoded) if len(encoded) <= MOST_CONFIG_BYTES else Layers()
    if isinstance(event, Reading | Repriced | Reconciled) and not 0 <= event.cost_usd <= LARGEST:
        event.cost_usd = float(amount(event.cost_usd) or 0)


def _clean_verdict(verdict: Verdict) -> None:
    verdict.detail = storable(clip(verdict.detail, 2000))
    verdict.field, verdict.subject = name_of(verdict.field), name_of(verdict.subject)
    verdict.limit, verdict.value = amount(verdict.limit) or 0, amount(verdict.value) or 0
    verdict.step = count(verdict.step) or 0
    verdict.steps = [count(index) or 0 for index in verdict.steps[-1000:]]


def _name(name: str) -> str:
    return name if len(name) <= NAME_CHARS and name.isprintable() else name_of(name)


@lru_cache(maxsize=256)
def _layers(encoded: bytes) -> Layers:
    """Without the values that would make the engine raise when it judges the session again."""
    layers = msgspec.msgpack.decode(encoded, type=Layers)
    usable = {name: understood(getattr(layers, name)) for name in ("project", "code", "session", "dashboard")}
    return replace(layers, version=count(layers.version) or 0, **usable)
