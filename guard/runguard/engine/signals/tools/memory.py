"""Scores each tool call against the calls before it: the result first, and the arguments if that is familiar."""

from msgspec import Struct, field

from runguard.config.loop_fields import LOOKBACK
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.text import digest, hundredths, overlap
from runguard.engine.signals.tools.arguments import Arguments, carried_over, similarity
from runguard.engine.signals.tools.calls import Call
from runguard.engine.signals.tools.change import SIMILAR, Change
from runguard.engine.signals.tools.clauses import clauses_of
from runguard.engine.signals.tools.details import SUBSTANTIAL
from runguard.engine.signals.tools.errors import reports_error
from runguard.engine.signals.tools.novelty import LEAST, News, news_in
from runguard.engine.signals.tools.outcomes import outcome_of
from runguard.engine.signals.tools.results import Result, cut
from runguard.engine.signals.tools.scores import ToolScores
from runguard.engine.signals.tools.waits import wait_in
from runguard.engine.signals.tools.work_lists import Brief, Given
from runguard.engine.steps import Step


class ToolMemory(Struct):
    calls: list[Call] = []
    """Latest first."""
    seen: Recent = field(default_factory=lambda: Recent(512))
    """The clauses of recent results."""
    brief: Brief = field(default_factory=Brief)
    replies: int = 0

    def assess(self, step: Step, index: int) -> ToolScores | None:
        """Sees every step, and scores the tool calls."""
        if step.type != "tool":
            if step.type == "model":
                self.replies += 1
            elif step.text:
                self.brief.hear(step.text)
            return None
        earlier, text = self.calls, step.result or ""
        tool = digest(f"{step.agent}\0{step.name}")
        arguments = step.args if isinstance(step.args, Arguments) else Arguments.of(step.args)
        ends, middle = cut(text)
        key, same_call = digest(ends), self._last_call(tool, arguments.key)
        twin = same_call if same_call and same_call.got(key, middle, step.ok) else None
        result = twin.result if twin else Result(key, middle, clauses_of(ends), ends)
        number = earlier[0].number + 1 if earlier else 0
        call = Call(index, number, self.replies, step.at, tool, step.ok, arguments, result)
        news = News(0.0, [twin]) if twin else news_in(text, call, earlier, self.seen, self.brief.goals)
        scores = self._score(call, same_call, news, step.ok and reports_error(ends, arguments.words))
        call.outcome = scores.outcome
        if step.at is None:
            scores.wait_s = wait_in(step.args)
        earlier.insert(0, call)
        del earlier[LOOKBACK:]
        return scores

    def forget_text(self) -> None:
        for call in self.calls:
            call.forget_text()

    def _last_call(self, tool: int, arguments: int | None = None) -> Call | None:
        for old in self.calls:
            if (arguments is None or old.arguments.key == arguments) and old.tool == tool:
                return old
        return None

    def _score(self, call: Call, same_call: Call | None, news: News, is_error: bool) -> ToolScores:
        scores = ToolScores(novelty=news.novelty and hundredths(max(news.novelty, 0.01)), across=self._across(call))
        scores.is_error = is_error
        if twin := same_call and next(filter(call.is_same_call, news.twins), None):
            scores.outcome, scores.like, scores.similarity = "repeat", twin.index, 1.0
        elif same_call is not None and (not news.twins or same_call.index > news.twins[0].index):
            scores.like, scores.similarity = same_call.index, 1.0
        elif news.twins or news.cousins:
            self._score_change(call, news, scores)
        elif last := self._last_call(call.tool):
            scores.like, scores.similarity = last.index, hundredths(overlap(call.arguments.words, last.arguments.words))
        return scores

    def _score_change(self, call: Call, news: News, scores: ToolScores) -> None:
        """A changed call got a known result."""
        indexes = {old.index for old in news.twins + news.cousins}
        kin = [old for old in self.calls if old.index in indexes]
        kin = [old for old in kin if old.tool == call.tool] or kin
        alike = similarity(call.arguments, [old.arguments for old in kin])
        follows_on = kin[0] is self.calls[0] or kin[0].reply == call.reply - 1 or scores.across >= SIMILAR
        change = Change.of(call, kin[0], alike, follows_on)
        scores.outcome = outcome_of(change, news, Given(self.brief, self.calls), scores.is_error)
        call.swapped = change.only_swaps
        if scores.outcome == "item" and news.quotes:
            scores.novelty = LEAST
        if alike and scores.fruitless and change.changes_a_phrase and call.content >= SUBSTANTIAL:
            alike = (1 + alike) / 2  # the same answer says as much about two questions as their words do
        scores.like, scores.similarity = kin[0].index, hundredths(alike)

    def _across(self, call: Call) -> float:
        if not self.calls or self.calls[0].tool == call.tool:
            return 0.0
        return carried_over(call.arguments, self.calls[0].arguments)
