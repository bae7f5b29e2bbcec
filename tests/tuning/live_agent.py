"""An agent in a process of its own, on the real SDK, that runs one session whenever it is asked to."""

import subprocess
import sys
from contextlib import contextmanager

PROGRAM = """
import sys
import runguard

runguard.install(agent="support")

@runguard.tool
def search(query):
    return "No documents matched."

@runguard.tool
def job_status(query):
    return "No documents matched."

for line in sys.stdin:
    session_id, tool, calls = line.split()
    try:
        with runguard.session(session_id) as session:
            for _ in range(int(calls)):
                session.model("gpt-4o", input_tokens=900, output_tokens=40)
                globals()[tool]("refund policy")
        outcome = "finished"
    except runguard.BreakerTripped as trip:
        outcome = trip.reason
    runguard.flush(60)
    print(outcome, flush=True)
"""


@contextmanager
def live_agent(server):
    """Gives a function that repeats a tool in a new session, and says how that ended."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], env=server.agent_environment, **pipes) as process:

        def run(session_id, tool, calls):
            print(session_id, tool, calls, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        try:
            yield run
        finally:
            process.kill()
