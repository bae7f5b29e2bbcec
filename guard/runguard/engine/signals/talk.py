"""Scores what users and agents say to each other."""

from msgspec import Struct, field

from runguard.engine.signals.talk_jobs import Jobs
from runguard.engine.signals.talk_levels import Levels
from runguard.engine.signals.talk_message import Message
from runguard.engine.signals.talk_news import Conversation
from runguard.engine.signals.talk_scores import TalkScores
from runguard.engine.signals.text import digest, sample
from runguard.engine.steps import Step


class TalkMemory(Struct):
    conversation: Conversation = field(default_factory=Conversation)
    jobs: Jobs = field(default_factory=Jobs)
    levels: Levels = field(default_factory=Levels)
    in_team: bool = False
    worker: str | None = None
    """The agent that called a tool in the last step."""
    reply: tuple[int, TalkScores] | None = None
    """The hash and the scores of the last step, if it was a model's reply."""

    def assess(self, step: Step, index: int) -> TalkScores | None:
        """Sees every step. None for tool calls, and where no text was sent or none was read."""
        agent, worker, reply = step.agent or "", self.worker, self.reply
        self.worker = self.reply = None
        if step.type == "tool":
            self.worker = agent
            return None
        via = None
        if step.type == "handoff":
            self.in_team = True
            via = self.levels.follow(agent, step.to or "", step.depth or 0, step.via)
        elif step.type == "model" and agent == worker and not self.in_team:
            return None  # one agent at work is judged by its tool calls, and its replies are not worth the time
        if step.text is None:
            return None

        message, text = Message.of(step.text), digest(sample(step.text))
        if via and reply and reply[0] == text:  # a reply that is passed on is said only once
            scores = reply[1]
        else:
            scores = self.conversation.hear(message, agent, index, from_user=step.type == "user")
        if step.type == "model":
            self.reply = text, scores
        if via in ("call", "transfer") and step.text:
            return self.jobs.compare(message, index, scores.novelty)
        if step.type == "user" or via == "return":
            self.jobs.offer(message)
        return scores
