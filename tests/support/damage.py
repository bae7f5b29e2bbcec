"""Hypothesis strategies that damage a valid message in several places at once."""

from copy import deepcopy

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

JSON_LEAVES = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text()


def seeded(examples):
    """Settings for a test whose fixtures serve all its examples."""
    return settings(
        derandomize=True, max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


@st.composite
def damaged(draw, value, leaves=JSON_LEAVES, most=5):
    """A copy of the value, with some of its parts replaced: by anything, or by another of its parts."""
    anything = st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3), max_leaves=4
    )
    parts = st.sampled_from([holder[key] for holder, key in _places(value)])
    copy = deepcopy(value)
    places = list(_places(copy))
    for at, part in draw(st.lists(st.tuples(st.integers(0, len(places) - 1), anything | parts), max_size=most)):
        holder, key = places[at]
        holder[key] = deepcopy(part)
    return copy


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
