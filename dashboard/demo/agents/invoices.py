"""Matches invoices to payments, in shadow mode. Its wait for a slow export looks like a loop and is not one."""

from collections.abc import Iterator

from dashboard.demo.scene import DemoAgent, Scene
from runguard.engine.steps import Step

SUPPLIERS = ("Fjell Textiles", "Kumo Zippers", "Andes Wool", "Baltic Freight", "Cedar Packaging")


def _match(scene: Scene, supplier: str) -> Iterator[Step]:
    invoices = [f"INV-{scene.dice.randint(10_000, 99_999)}" for _ in range(scene.dice.randint(1, 3))]
    yield from scene.call("list_invoices", {"supplier": supplier, "state": "open"}, invoices)
    for invoice in invoices:
        payment = {"invoice": invoice, "payment": scene.dice.randint(1000, 9999), "usd": scene.dice.randint(300, 9000)}
        yield from scene.call("match_payment", {"invoice": invoice}, payment)
    yield scene.say(f"Matched {', '.join(invoices)}. Nothing is left open for {supplier}.")


def reconcile(scene: Scene) -> Iterator[Step]:
    supplier = scene.pick(*SUPPLIERS)
    yield scene.user(f"Reconcile the open invoices of {supplier}.")
    yield from _match(scene, supplier)


def waits_for_the_bank(scene: Scene) -> Iterator[Step]:
    supplier, job = scene.pick(*SUPPLIERS), scene.dice.randint(1000, 9999)
    yield scene.user(f"Fetch the bank statement, then reconcile {supplier}.")
    yield from scene.call("request_statement", {"account": "operating"}, {"job": job})
    for _ in range(scene.dice.randint(7, 10)):
        yield from scene.call("get_statement", {"job": job}, {"lines": None})
    yield from scene.call("get_statement", {"job": job}, {"lines": scene.dice.randint(80, 400), "currency": "USD"})
    yield from _match(scene, supplier)


def guesses_ledger_codes(scene: Scene) -> Iterator[Step]:
    supplier = scene.pick(*SUPPLIERS)
    yield scene.user(f"Book the credit note from {supplier}.")
    guesses = ("returns", "rebates", "supplier credits", "misc income", "adjustments", "write-offs", "discounts")
    for guess in scene.dice.choices(guesses, k=scene.dice.randint(12, 20)):
        yield from scene.call("find_ledger", {"name": guess}, "The period is locked. No ledger takes entries.")
    yield scene.say("I could not book the credit note.")


AGENT = DemoAgent(
    name="invoice-reconciler",
    model="gpt-4.1",
    prompt_tokens=3600,
    id_prefix="run",
    sessions_per_day=8,
    healthy=(*[reconcile] * 11, waits_for_the_bank),
    runaway=(guesses_ledger_codes,),
    runaway_share=0.05,
    dashboard={"mode": "shadow"},
    note="Watch for a while before enforcing.",
)
