import time


def eventually(check, timeout=60.0):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.05)
    return value
