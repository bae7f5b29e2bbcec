from msgspec import Struct

from runguard.engine.signals.talk_scores import TalkScores
from runguard.engine.steps import Step


class TalkMemory(Struct):
    def assess(self, step: Step, index: int) -> TalkScores | None:
        """Sees every step, and scores what agents say."""
        return None
