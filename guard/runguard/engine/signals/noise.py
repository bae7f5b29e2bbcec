"""What changes from answer to answer and means nothing: ids, timestamps and durations."""

import re

_UNIT = r"(?:[mnuµ]?s|secs?|(?:milli)?seconds?|min(?:ute)?s?)"
_NOISE = re.compile(
    rf"""(?<![a-z0-9])(?:
        (?:\d{{4}}-\d\d-\d\d[t ])?\d\d?:\d\d:\d\d[\d.,]*(?:z|[+-]\d\d:?\d\d)?   # a time of day
      | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}                     # a UUID
      | \d{{1,9}}(?:\.\d{{1,9}})?\ ?{_UNIT}\b                                   # a duration
      | \d{{10,}}(?:\.\d+)?                                                     # Unix time, or a long id
      | (?=[a-z0-9]{{8}})[a-z]*\d+[a-z][a-z0-9]*                                # letters and digits, shuffled
    )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def without_noise(text: str) -> str:
    """Takes time in proportion to the text: pass a sample."""
    return _NOISE.sub(" ", text)
