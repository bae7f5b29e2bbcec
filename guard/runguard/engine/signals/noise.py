"""What changes from answer to answer and means nothing: ids, timestamps and durations."""

import re

from runguard.engine.signals.text import lazily

UNIT = r"(?:[mnuµ]?s|m?secs?|(?:milli)?seconds?|millis|min(?:ute)?s?)"
_TIMING = rf"(?:(?<=[_(]){UNIT}|[a-z]++(?:Ms|Millis|Sec(?:ond)?s)|took|elapsed|latency|duration)"
_IS = r"""\\?["')]?[:=]\ ?\\?["']?"""
_ID = rf"(?:id|ID|[a-z]++Id){_IS}"
_noise = lazily(
    rf"""(?<![a-zA-Z0-9])(?=[A-Z]?+[a-z]*+[A-Z0-9"':=)\\])(?:                              # skips plain words quickly
        (?=\d)(?:
            (?:\d{{4}}-\d\d-\d\d[T\ ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?  # a time of day
          | \d{{4}}-\d\d-\d\d[T_]\d\d[_-]\d\d[_-]\d\d(?:[._-]\d+)?Z?                     # one in a file's name
          | (?:\d{{1,3}}[hm]\ ?){{0,2}}\d{{1,9}}+(?:\.\d{{1,9}}+)?\ ?{UNIT}\b           # a duration
          | (?<!\.)(?:1[6-9]\d{{8}}(?:\.\d+)?|\d{{12,}}+)\b(?!\ [bB])                    # Unix time, or a long id
        )
      | (?:{_ID})?(?=[a-zA-Z0-9]{{6}})(?:
            [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}                 # a UUID
          | (?=[A-Z]?+[a-z]*+[A-Z0-9])                                                   # skips plain labels quickly
            (?: \d++[a-zA-Z] | [a-zA-Z]++\d++[a-zA-Z] | (?=[0-9a-f]{{8}})[a-f]++\d       # letters and digits shuffled
              | [a-zA-Z]{{0,24}}?(?:[a-z][A-Z]{{2}}|[A-Z]{{2}}[a-z][A-Z0-9]|(?:[a-z][A-Z]){{3}})  # or their cases
            )[a-zA-Z0-9]*+
        )
      | {_TIMING}{_IS}[\d.]++(?:\ ?{UNIT}\b)?                                           # a duration, by its label
      | {_ID}\d{{5,}}+\b                                                                 # a numeric id, likewise
    )""",
    re.ASCII | re.VERBOSE,
)


def without_noise(text: str) -> str:
    """Takes time in proportion to the text: pass a sample."""
    return _noise().sub(" ", text)


def count_noise(text: str) -> tuple[str, int]:
    """The text without its noise, and how many pieces that was."""
    return _noise().subn(" ", text)
