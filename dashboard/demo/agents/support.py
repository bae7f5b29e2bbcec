"""Answers customers. It loops when an order cannot be found, and when the payment service is down."""

from collections.abc import Iterator

from dashboard.demo.scene import DemoAgent, Scene
from runguard.engine.steps import Step

ITEMS = ("trail tent", "down jacket", "camp stove", "head torch", "climbing rope", "rain shell", "sleeping mat")
CITIES = ("Leipzig", "Memphis", "Lyon", "Osaka", "Rotterdam", "Denver")


def _order(scene: Scene) -> tuple[str, str]:
    return f"A{scene.dice.randint(10_000, 99_999)}", scene.pick(*ITEMS)


def where_is_my_order(scene: Scene) -> Iterator[Step]:
    (order, item), city = _order(scene), scene.pick(*CITIES)
    parcel, days = f"1Z{scene.dice.getrandbits(28):07X}", scene.dice.randint(2, 5)
    yield scene.user(
        scene.pick(f"Where is order {order}? I need the {item} soon.", f"Has my {item} shipped? ({order})")
    )
    yield from scene.call("lookup_order", {"order_id": order}, {"item": item, "status": "shipped", "parcel": parcel})
    yield from scene.call("track_parcel", {"parcel": parcel}, f"Left the {city} depot. Delivery in {days} days.")
    yield scene.say(f"Your {item} has left our {city} depot and should reach you in {days} days.")
    if scene.dice.random() < 0.35:
        yield scene.user("Could it go to a pickup point instead?")
        yield from scene.call(
            "redirect_parcel", {"parcel": parcel, "to": "pickup"}, "Redirected to the nearest locker."
        )
        yield scene.say("Done. You will get a text with the locker code when it arrives.")


def _refund_asked(scene: Scene, order: str, item: str, usd: int) -> Iterator[Step]:
    yield scene.user(f"The {item} from order {order} arrived damaged. I would like my money back.")
    yield from scene.call("lookup_order", {"order_id": order}, {"item": item, "status": "delivered", "paid_usd": usd})
    yield from scene.call("read_policy", {"topic": "damaged goods"}, "Refund in full within 60 days. No return needed.")


def refund(scene: Scene) -> Iterator[Step]:
    (order, item), usd = _order(scene), scene.dice.randint(25, 420)
    yield from _refund_asked(scene, order, item, usd)
    if scene.dice.random() < 0.2:  # one retry is no storm
        yield from scene.call("issue_refund", {"order_id": order, "usd": usd}, "Timed out after 10 s", ok=False)
    yield from scene.call("issue_refund", {"order_id": order, "usd": usd}, {"state": "accepted", "days": 3})
    yield scene.say(f"I am sorry about the {item}. ${usd} is on its way back to your card, and you need not return it.")


def order_not_found(scene: Scene) -> Iterator[Step]:
    order, item = _order(scene)
    yield scene.user(f"I bought a {item} in your shop, receipt {order}. Can I change the size?")
    while not scene.gives_up:
        query = scene.pick("order {}", "order {} details", "find order {}", "order number {}").format(order)
        yield from scene.call("search_orders", {"query": query}, {"matches": [], "hint": "Only web orders are listed."})
    yield scene.say("I can only see web orders. Please take the receipt to the shop, and they will swap it there.")


def payments_down(scene: Scene) -> Iterator[Step]:
    (order, item), usd = _order(scene), scene.dice.randint(25, 420)
    yield from _refund_asked(scene, order, item, usd)
    while not scene.gives_up:
        error = f"503 Service Unavailable from payments-gateway (request {scene.dice.getrandbits(48):012x})"
        yield from scene.call("issue_refund", {"order_id": order, "usd": usd}, error, ok=False)
    yield scene.say("Our payment system is down just now. I have queued the refund, and we will email you.")


AGENT = DemoAgent(
    name="support-assistant",
    model="gpt-4o",
    prompt_tokens=5200,
    id_prefix="ticket",
    sessions_per_day=30,
    healthy=(where_is_my_order, where_is_my_order, refund),
    runaway=(order_not_found, order_not_found, payments_down),
    runaway_share=0.06,
    code={"budget_usd": 1.0},
    dashboard={"daily_budget_usd": 25.0},
    note="A ceiling for a bad day.",
)
