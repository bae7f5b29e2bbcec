"""Fixes failing tests. Now and then it makes and undoes the same edit for ever."""

from collections.abc import Iterator

from dashboard.demo.scene import DemoAgent, Scene
from runguard.engine.steps import Step

BUGS = (
    ("cart/totals.py", "test_rounds_tax_per_line", "round(total * rate)", "sum(round(line * rate) for line in lines)"),
    ("stock/reserve.py", "test_last_item_can_be_bought", "if left > wanted:", "if left >= wanted:"),
    ("shipping/zones.py", "test_islands_pay_a_surcharge", "zone = postcode[:2]", "zone = zone_for(postcode)"),
    ("accounts/email.py", "test_address_is_case_blind", "return address", "return address.casefold()"),
)


def _investigate(scene: Scene, path: str, test: str, old: str) -> Iterator[Step]:
    yield scene.user(f"{test} fails on main. Please fix it.")
    yield from scene.call("run_tests", {"select": test}, f"FAILED {test}: AssertionError at {path}:41")
    yield from scene.call("read_file", {"path": path}, f"39  # Called once for each checkout.\n40  ...\n41  {old}")


def fix(scene: Scene) -> Iterator[Step]:
    path, test, old, new = scene.pick(*BUGS)
    yield from _investigate(scene, path, test, old)
    if scene.dice.random() < 0.5:
        yield from scene.call("grep", {"pattern": old}, f"{path}:41\ndocs/checkout.md:{scene.dice.randint(5, 90)}")
    yield from scene.call("edit_file", {"path": path, "old": old, "new": new}, f"Changed line 41 to: {new}")
    yield from scene.call("run_tests", {"select": test}, "1 passed")
    yield from scene.call("run_tests", {"select": "all"}, f"{scene.dice.randint(400, 460)} passed, 3 skipped")
    yield scene.say(f"Fixed in {path}: `{old}` is now `{new}`. The whole suite passes.")


def edits_back_and_forth(scene: Scene) -> Iterator[Step]:
    path, test, old, new = scene.pick(*BUGS)
    yield from _investigate(scene, path, test, old)
    failing, other = "test_matches_the_old_invoices", test
    while not scene.gives_up:
        yield from scene.call("edit_file", {"path": path, "old": old, "new": new}, f"Changed line 41 to: {new}")
        yield from scene.call("run_tests", {"select": "all"}, f"FAILED {failing}: AssertionError at {path}:41")
        old, new, failing, other = new, old, other, failing
    yield scene.say(f"{test} and test_matches_the_old_invoices contradict each other. Someone must choose.")


AGENT = DemoAgent(
    name="code-fixer",
    model="claude-sonnet-4-5",
    prompt_tokens=14_000,
    id_prefix="build",
    sessions_per_day=9,
    healthy=(fix,),
    runaway=(edits_back_and_forth,),
    runaway_share=0.08,
    code={"max_tool_calls": 60},
)
