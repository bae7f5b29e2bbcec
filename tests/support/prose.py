import random

SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def passage(seed, words=30):
    """Made-up words, which another seed almost never repeats."""
    dice = random.Random(seed)
    return " ".join("".join(dice.choices(SYLLABLES, k=3)) for _ in range(words)) + "."
