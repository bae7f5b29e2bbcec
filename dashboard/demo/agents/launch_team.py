"""A team that prepares product pages. Its members pass a job round, ask for it again, or delegate without end."""

from collections.abc import Iterator
from itertools import count, cycle, pairwise

from dashboard.demo.scene import DemoAgent, Scene
from runguard.engine.steps import Step

PRODUCTS = ("Ridge 2 tent", "Ember stove", "Drift packraft", "Nimbus quilt", "Scree boots")


def launch(scene: Scene) -> Iterator[Step]:
    product, grams = scene.pick(*PRODUCTS), scene.dice.randint(380, 2400)
    yield scene.user(f"Prepare the product page for the {product}.")
    yield scene.say("First the copy, with its claims checked, then a price.", agent="planner")
    yield scene.hand("planner", "writer", f"Draft 80 words on the {product}.", "call", 1)
    specs = {"grams": grams, "fabric": "recycled ripstop", "warranty_years": 5}
    yield from scene.call("read_spec_sheet", {"product": product}, specs, agent="writer", depth=1)
    yield scene.hand("writer", "fact-checker", f"May we call {grams} g the lightest in its class?", "call", 2)
    rival = f"Lightest rival on sale: {grams - scene.dice.randint(10, 90)} g."
    yield from scene.call("compare_rivals", {"product": product}, rival, agent="fact-checker", depth=2)
    yield scene.hand("fact-checker", "writer", "No, one rival weighs less. Say 'among the lightest'.", "return", 1)
    copy = f"At {grams} g, the {product} is among the lightest you can carry, and guaranteed for five years."
    yield scene.say(copy, agent="writer", depth=1)
    yield scene.hand("writer", "planner", copy, "return", 0)
    yield scene.hand("planner", "pricer", "Suggest a price that keeps a 45% margin.", "call", 1)
    cost = scene.dice.randint(40, 210)
    yield from scene.call("landed_cost", {"product": product}, {"usd": cost}, agent="pricer", depth=1)
    yield scene.hand("pricer", "planner", f"List it at ${round(cost / 0.55)}.", "return", 0)
    yield scene.say(f"The page for the {product} is ready for review, with checked copy and a price.", agent="planner")


def nobody_decides(scene: Scene) -> Iterator[Step]:
    product = scene.pick(*PRODUCTS)
    yield scene.user(f"May the {product} page say 'waterproof'?")
    for sender, to in pairwise(cycle(("planner", "legal", "fact-checker"))):
        if scene.gives_up:
            break
        excuse = f"The waterproof claim for the {product} is not mine to approve."
        yield scene.say(excuse, agent=sender)
        yield scene.hand(sender, to, excuse, "transfer", 0)
    yield scene.say("None of us may approve that claim. It needs a person.", agent="planner")


def asks_again(scene: Scene) -> Iterator[Step]:
    product = scene.pick(*PRODUCTS)
    yield scene.user(f"What should the {product} cost in Norway?")
    while not scene.gives_up:
        yield scene.say(agent="planner")
        ask = scene.pick("Work out", "Please work out", "Try again to work out")
        yield scene.hand("planner", "pricer", f"{ask} the Norwegian price of the {product}.", "call", 1)
        answer = "I have no duty rates for Norway, so I cannot give a price."
        yield scene.say(answer, agent="pricer", depth=1)
        yield scene.hand("pricer", "planner", answer, "return", 0)
    yield scene.say("We lack the Norwegian duty rates, so there is no price yet.", agent="planner")


def delegates_for_ever(scene: Scene) -> Iterator[Step]:
    yield scene.user(f"Translate the {scene.pick(*PRODUCTS)} manual.")
    parts = cycle(("the manual", "its safety chapter", "the fuel warnings", "their diagrams", "each caption", "units"))
    sender = "planner"
    for depth, part in zip(count(1), parts):
        yield scene.say(agent=sender, depth=depth - 1)
        yield scene.hand(sender, sender := f"translator-{depth}", f"Take over {part}.", "call", depth)


AGENT = DemoAgent(
    name="launch-team",
    model="gemini-2.5-pro",
    prompt_tokens=9000,
    id_prefix="launch",
    sessions_per_day=5,
    healthy=(launch,),
    runaway=(nobody_decides, asks_again, delegates_for_ever),
    runaway_share=0.15,
    code={"budget_usd": 3.0},
)
