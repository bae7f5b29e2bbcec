from msgspec import Struct


class TalkScores(Struct, kw_only=True, omit_defaults=True):
    similarity: float = 0.0
    novelty: float = 1.0

    @property
    def fruitless(self) -> bool:
        return self.novelty == 0
