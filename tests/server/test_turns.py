import threading

import pytest

from dashboard import turns
from tests.support.waiting import eventually


def order_of(*writers):
    """Each is a name and whether it is urgent. They queue one after another, behind a turn that is under way."""
    queue, order, threads = turns.Turns(), [], []

    def write(name, urgent):
        with queue.take(urgent):
            order.append(name)

    with queue.take(urgent=False):
        for writer in writers:
            threads.append(threading.Thread(target=write, args=writer))
            threads[-1].start()
            eventually(lambda: len(queue._waiting) == len(threads))
        assert not order
    for thread in threads:
        thread.join()
    return order


@pytest.mark.parametrize(
    ("head_start_s", "expected"),
    [(3600, ["check", "record", "batch", "index"]), (0, ["batch", "check", "index", "record"])],
    ids=["urgent ones go first", "but not past those that have waited long"],
)
def test_the_order_of_turns(monkeypatch, head_start_s, expected):
    monkeypatch.setattr(turns, "HEAD_START_S", head_start_s)
    assert order_of(("batch", False), ("check", True), ("index", False), ("record", True)) == expected


def test_a_turn_that_fails_is_passed_on():
    queue = turns.Turns()
    with pytest.raises(ZeroDivisionError), queue.take(urgent=True):
        raise ZeroDivisionError
    assert not queue._taken


def test_a_writer_that_is_interrupted_in_the_queue_holds_nobody_up(monkeypatch):
    def interrupted(event):
        raise KeyboardInterrupt

    queue = turns.Turns()
    with queue.take(urgent=False), monkeypatch.context() as patch:
        patch.setattr(threading.Event, "wait", interrupted)
        with pytest.raises(KeyboardInterrupt), queue.take(urgent=False):
            pass
        assert queue._taken
    assert not queue._taken
