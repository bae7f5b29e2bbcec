"""The names of the failure modes."""

from enum import StrEnum


class Reason(StrEnum):
    """Why the breaker tripped. Each equals its lower-case name as a string."""

    TOOL_SPIRAL = "tool_spiral"
    GROUNDING_FIXATION = "grounding_fixation"
    PARALLEL_AMPLIFICATION = "parallel_amplification"
    PLUGIN_STORM = "plugin_storm"
    FAILURE_STORM = "failure_storm"
    NO_PROGRESS = "no_progress"
    ESCALATION_LOOP = "escalation_loop"
    DELEGATION_LOOP = "delegation_loop"
    SELECTION_CYCLE = "selection_cycle"
    PROCESS_CYCLE = "process_cycle"
    DEPTH_EXCEEDED = "depth_exceeded"
    CONTEXT_DRIFT = "context_drift"
    HISTORY_DRIFT = "history_drift"
    SESSION_DRIFT = "session_drift"
    RETRIEVAL_BUDGET = "retrieval_budget"
    BUDGET_EXCEEDED = "budget_exceeded"
    STEP_LIMIT = "step_limit"
    PAUSED = "paused"

    @property
    def summary(self) -> str:
        return _SUMMARIES[self]


_SUMMARIES = {
    Reason.TOOL_SPIRAL: "One tool is asked the same thing again and again, and answers with nothing new.",
    Reason.GROUNDING_FIXATION: "Searches circle one question across tools and data stores.",
    Reason.PARALLEL_AMPLIFICATION: "The same batch of parallel calls is made step after step.",
    Reason.PLUGIN_STORM: "One tool keeps returning the same result.",
    Reason.FAILURE_STORM: "One tool or model keeps failing.",
    Reason.NO_PROGRESS: "A mix or cycle of steps, or a monologue, brings nothing new.",
    Reason.ESCALATION_LOOP: "Agents or playbooks hand a task round a ring.",
    Reason.DELEGATION_LOOP: "One agent sends another the same job again.",
    Reason.SELECTION_CYCLE: "Speakers take turns saying nothing new.",
    Reason.PROCESS_CYCLE: "Workflow steps or graph nodes circle.",
    Reason.DEPTH_EXCEEDED: "Agents nest too deep, or spawn without end.",
    Reason.CONTEXT_DRIFT: "The prompt compounds from call to call.",
    Reason.HISTORY_DRIFT: "Late model calls cost a multiple of early ones.",
    Reason.SESSION_DRIFT: "The conversation outgrew its allowance.",
    Reason.RETRIEVAL_BUDGET: "Tool results flood the context.",
    Reason.BUDGET_EXCEEDED: "The money is spent.",
    Reason.STEP_LIMIT: "A plain count of calls was reached.",
    Reason.PAUSED: "An operator or an alert rule stopped the agent or the session.",
}
