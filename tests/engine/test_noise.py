import pytest

from runguard.engine.signals.noise import without_noise


@pytest.mark.parametrize(
    "noise",
    [
        "2027-03-09T14:02:12.118+01:00",
        "2027-03-09T14_02_12_118Z",
        "9:41:07",
        "1800000012.25",
        "0b0e7c1e-52aa-4c4f-9d0e-1f2a3b4c5d6e",
        "c3f771b18ef613",
        "Zk8qLw2PnX",
        "hQzKbWmTrx",
        "412 ms",
        "1m 3.5s",
        "took=89ms",
        'durationMs": 412',
        "id: 48213377",
        "ID:abcdefab-52aa-4c4f-9d0e-1f2a3b4c5d6e",
    ],
)
def test_ids_times_and_durations_are_noise(noise):
    assert without_noise(f"done {noise} ok").split() == ["done", "ok"]


@pytest.mark.parametrize(
    "text",
    ["88 of 760", "41%", "2027-03-09", "$1,204.50", "KT-46950", "report2.pdf", "getElementById", "1700000000 bytes"],
)
def test_figures_dates_and_names_are_not(text):
    assert without_noise(text) == text
