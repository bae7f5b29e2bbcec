"""A runaway of each kind."""

from itertools import cycle, islice

from tests.teams.runs import hand, job, say, user

QUESTIONS = [
    "Does the lease allow the tenant to sublet the flat?",
    "Please check whether the lease lets the tenant sublet.",
    "Under this lease, may the flat be sublet by the tenant?",
    "I need to know if the tenant can sublet under the lease.",
]


def playbook_ring(rounds=12):
    """A managed platform reports a user turn before each group of steps."""
    steps = []
    for sender, receiver in [("orders", "returns"), ("returns", "orders")] * rounds:
        steps += [
            user("Where is my refund?"),
            say(sender, "Let me pass you on."),
            hand(sender, receiver, via="transfer"),
        ]
    return steps


def ring(rounds=12):
    return [user("Where is my refund?"), *(step for step in playbook_ring(rounds) if step.type != "user")]


def same_job(times=16):
    steps = [user("Can I sublet?")]
    for question in islice(cycle(QUESTIONS), times):
        steps += job(question, "The lease is silent on subletting.")
    return steps


def idle_talk(rounds=12):
    exchange = [say("planner", "We should launch in spring, as planned."), say("critic", "The plan needs more work.")]
    return [user("Plan the launch."), *exchange * rounds]


def circling_workflow(rounds=12):
    lap = [
        hand("draft", "validate", '{"invoice": "ready", "customer": "unknown"}', "process"),
        hand("validate", "draft", '{"error": "customer is missing"}', "process"),
    ]
    return [user("Send the invoice."), *lap * rounds]


def nesting(levels=12):
    steps = [user("Audit the accounts.")]
    for depth in range(1, levels + 1):
        steps.append(hand(f"level {depth - 1}", f"level {depth}", via="call", depth=depth))
    return steps


def fan_out(width):
    return [hand("lead", f"reader-{n}", f"Summarise report {7 * n}.", "call", 1) for n in range(width)]


def wide_tree(children=4):
    """Never deeper than three levels, freshly named, and with no `via`."""
    steps, parents, jobs = [user("Can I sublet?")], [("lead", 0)], cycle(QUESTIONS)
    for parent, depth in parents:
        for child in range(children if depth < 3 else 0):
            name = f"{parent}-{'abcdefgh'[child]}"
            steps += [say(parent, "This needs splitting up."), hand(parent, name, next(jobs), depth=depth + 1)]
            parents.append((name, depth + 1))
    return steps
