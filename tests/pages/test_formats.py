import pytest

from dashboard.pages import formats
from runguard.reasons import Reason
from tests.support.server import ROOT


@pytest.mark.parametrize(
    ("describe", "cases"),
    [
        (formats.money, {0: "$0.00", 0.00002: "<$0.0001", 0.0042: "$0.0042", 1234.5: "$1,234.50", -2: "−$2.00"}),
        (formats.number, {0: "0", 1000: "1,000", 0.5: "0.5", None: "–"}),
        (formats.compact, {999: "999", 1500: "1.5k", 999_999: "1M", 12_340_000: "12.3M"}),
        (formats.percent, {0: "0%", 0.0004: "<0.1%", 0.125: "12.5%", 1: "100%"}),
        (formats.duration, {0.25: "250 ms", 12.34: "12.3 s", 90: "1.5 min", 7200: "2 h"}),
    ],
)
def test_formats(describe, cases):
    assert {value: describe(value) for value in cases} == cases


def test_each_reason_has_a_colour_of_its_own():
    tokens = (ROOT / "static/css/tokens.css").read_text()
    assert len({tokens.split(f"--reason-{reason}: ")[1][:7] for reason in Reason}) == len(Reason)
    assert all(f'[data-reason="{reason}"]' in tokens for reason in Reason)
