"""Writes short briefs. It circles a question that has no answer, lets its prompt compound, or reads without end."""

from collections.abc import Iterator
from itertools import count

from dashboard.demo.scene import DemoAgent, Scene
from runguard.engine.steps import Step

TOPICS = ("recycled nylon", "ultralight tents", "merino wool", "rental gear", "solar chargers", "trail running shoes")
ANGLES = ("market size", "supplier prices", "customer complaints", "import rules", "competitor launches", "margins")
FINDINGS = (
    "Demand rose fastest among first-time buyers in cities",
    "Two mills in Taiwan supply most of the certified material",
    "Returns are driven by sizing rather than by defects",
    "New labelling duties apply at the border from next spring",
    "Discounters entered the segment with thinner warranties",
    "Freight now takes a larger share of the landed cost",
    "Repair services doubled the rate of repeat purchases",
    "Retailers hold less stock and reorder in smaller lots",
    "Reviewers praise the weight but doubt the durability",
    "Subscription offers stalled outside alpine regions",
    "Wholesale quotes fell once a third factory opened",
    "Search interest peaks six weeks before school holidays",
)


def brief(scene: Scene) -> Iterator[Step]:
    topic, sources = scene.pick(*TOPICS), scene.dice.randint(2, 4)
    findings = scene.dice.sample(FINDINGS, sources)
    yield scene.user(f"Write me a one-page brief on {topic}.")
    for angle, finding in zip(scene.dice.sample(ANGLES, sources), findings, strict=True):
        url = f"https://reports.example/{angle.replace(' ', '-')}/{scene.dice.randint(100, 999)}"
        yield from scene.call("web_search", {"query": f"{topic} {angle}"}, [{"title": angle.title(), "url": url}])
        yield from scene.call("read_page", {"url": url}, f"{finding}, by {scene.dice.randint(4, 38)}% on last year.")
    yield scene.say(f"Brief on {topic}. " + ". ".join(findings) + ".")


def circles_the_question(scene: Scene) -> Iterator[Step]:
    query = f"{scene.pick(*TOPICS)} sales forecast Iceland"
    yield scene.user(f"Find the {query}.")
    extras = ("outlook", "projection", "estimate", "prediction", "trend", "figures", "report", "data")
    for turn in count():
        if scene.gives_up:
            break
        tool = ("web_search", "search_reports", "search_wiki")[turn % 3]
        yield from scene.call(
            tool, {"query": query}, "Closest match: Nordic retail overview. It has no country figures."
        )
        query += f" {extras[turn % len(extras)]}"
    yield scene.say("Nobody publishes that figure. The nearest source is a Nordic overview with no country split.")


def quotes_itself(scene: Scene) -> Iterator[Step]:
    """A bug appends the whole transcript to each prompt."""
    yield scene.user(f"Compare our notes on {scene.pick(*TOPICS)} from each quarter.")
    for quarter, finding in enumerate(scene.dice.sample(FINDINGS, 8), 1):
        yield from scene.call("read_notes", {"quarter": quarter}, f"{finding}.")
        if scene.gives_up:
            break
        scene.prompt_tokens = int(scene.prompt_tokens * 1.65)
    yield scene.say("The quarters agree on demand and differ on cost.")


def reads_everything(scene: Scene) -> Iterator[Step]:
    """Every page is new, so only the budget ends it."""
    yield scene.user(f"Summarise every review of {scene.pick(*TOPICS)} that we have.")
    for page in count(1):
        reviews = [{"id": scene.dice.randint(1000, 99_999), "text": text} for text in scene.dice.sample(FINDINGS, 2)]
        yield from scene.call("list_reviews", {"page": page}, {"reviews": reviews, "next_page": page + 1})
        scene.prompt_tokens += 2400


AGENT = DemoAgent(
    name="research-analyst",
    model="claude-sonnet-4-5",
    prompt_tokens=7800,
    id_prefix="brief",
    sessions_per_day=8,
    healthy=(brief,),
    runaway=(circles_the_question, circles_the_question, quotes_itself, reads_everything),
    runaway_share=0.13,
    dashboard={"budget_usd": 2.5},
    note="No finished brief has cost half of this.",
)
