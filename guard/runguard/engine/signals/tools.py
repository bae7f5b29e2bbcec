"""Scores each tool call against the calls before it: the result first, and the arguments if that is familiar."""

from msgspec import Struct, field
from msgspec.structs import replace

from runguard.config.loop_fields import LOOKBACK
from runguard.engine.signals.arguments import Arguments, similarity
from runguard.engine.signals.calls import Call
from runguard.engine.signals.novelty import SLIGHT, News, news_in
from runguard.engine.signals.outcomes import SIMILAR, Change, outcome_of
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.results import Result, cut
from runguard.engine.signals.text import digest, overlap
from runguard.engine.signals.tool_scores import ToolScores
from runguard.engine.signals.work_lists import Brief
from runguard.engine.steps import Step


class ToolMemory(Struct):
    calls: list[Call] = []
    """Latest first."""
    seen: Recent = field(default_factory=lambda: Recent(512))
    """The clauses of recent results."""
    brief: Brief = field(default_factory=Brief)

    def assess(self, step: Step, index: int) -> ToolScores | None:
        """Sees every step, and scores the tool calls."""
        if step.type != "tool":
            if step.text and step.type != "model":
                self.brief.hear(step.text)
            return None
        call, news = self._read(step, index)
        scores = self._score(call, news)
        call.outcome = scores.outcome
        self.calls.insert(0, call)
        del self.calls[LOOKBACK:]
        return scores

    def _read(self, step: Step, index: int) -> tuple[Call, News]:
        text, earlier = step.result or "", self.calls
        ends, middle = cut(text)
        key = digest(ends)
        copies = [old for old in earlier if old.result.ends == key and old.result.middle == middle]
        call = Call(
            index=index,
            number=earlier[0].number + 1 if earlier else 0,
            at=step.at,
            tool=digest(f"{step.agent}\0{step.name}"),
            ok=step.ok,
            arguments=Arguments.of(step.args),
            result=replace(copies[0].result) if copies else Result.skim(ends, key, middle),
        )
        last = next(filter(call.is_same_call, earlier), None) if copies else None
        if last is not None and last.result.ends == key and last.result.middle == middle and last.ok == call.ok:
            return call, News(0.0, [last])
        return call, news_in(text, ends, call, earlier, self.seen, self.brief.goals)

    def _score(self, call: Call, news: News) -> ToolScores:
        scores = ToolScores(
            novelty=round(max(news.novelty, 0.01), 2) if news.novelty else 0.0, across=self._across(call)
        )
        if twin := next(filter(call.is_same_call, news.twins), None):
            scores.outcome, scores.like, scores.similarity = "repeat", twin.index, 1.0
            return scores
        peers = [old for old in self.calls if old.tool == call.tool]
        key = call.arguments.key
        same_call = next((old for old in peers if old.arguments.key == key), None)
        kin = self._kin(call, news)
        if same_call and (news.novelty or not kin or same_call is peers[0]):
            scores.like, scores.similarity = same_call.index, 1.0
        elif kin:
            alike = similarity(call.arguments, [old.arguments for old in kin])
            follows_on = kin[0] is self.calls[0] or scores.across >= SIMILAR
            change = Change.of(call, kin[0], peers, alike, follows_on)
            scores.outcome, call.swapped = outcome_of(change, news, self.brief, self.calls), change.only_swaps
            if news.quotes and scores.outcome == "item":
                scores.novelty = SLIGHT
            scores.like, scores.similarity = kin[0].index, round(alike, 2)
        elif peers:
            scores.like, scores.similarity = (
                peers[0].index,
                round(overlap(call.arguments.words, peers[0].arguments.words), 2),
            )
        return scores

    def _kin(self, call: Call, news: News) -> list[Call]:
        """The latest calls with this result or nearly: the same tool's, if it has any."""
        kin = news.twins
        if not kin and not news.cousins:
            return kin
        if news.cousins:
            indexes = {old.index for old in news.twins + news.cousins}
            kin = [old for old in self.calls if old.index in indexes]
        return [old for old in kin if old.tool == call.tool] or kin

    def _across(self, call: Call) -> float:
        if not self.calls or self.calls[0].tool == call.tool:
            return 0.0
        mine, theirs = call.arguments.question, self.calls[0].arguments.question
        shorter = min(len(mine), len(theirs))
        return round(len(mine & theirs) / shorter, 2) if shorter > 1 else 0.0
