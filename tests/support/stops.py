"""Sessions that hold one priced model call and, if asked, a trip: all that alert rules look at."""

import time
from uuid import uuid4

from runguard.engine.events import Attempt, Reading
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry
from runguard.reasons import Reason
from runguard.transport.wire import Slice

DETAIL = "search was called 6 times and brought nothing new."


def healthy(agent="support", usd=0.02, *, session_id=None, late_s=0):
    call = Entry(time=time.time() - late_s, event=Reading(index=0, type="model", name="gpt-4o", cost_usd=usd))
    return Slice(agent=agent, session_id=session_id or uuid4().hex, entries=[call])


def tripped(agent="support", reason="tool_spiral", *, action="stop", shadow=False, detail=DETAIL, **session):
    piece = healthy(agent, **session)
    verdict = Verdict(reason=Reason(reason), action=action, detail=detail, field="stall_limit", step=1, shadow=shadow)
    refused = action == "stop" and not shadow
    piece.entries.append(
        Entry(time=piece.entries[0].time, event=Attempt(type="tool"), verdict=verdict, refused=refused)
    )
    return piece
