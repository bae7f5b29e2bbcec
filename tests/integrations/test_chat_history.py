"""A history is read once, however often it is sent, and again where the program has edited it."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from semantic_kernel.contents import ChatMessageContent

import runguard
from runguard.integrations.chat import CHAT
from runguard.integrations.chat.history import History
from runguard.integrations.langchain.dialect import LANGCHAIN
from runguard.integrations.semantic_kernel.contents import CONTENTS
from tests.integrations.drivers import driver_class
from tests.integrations.scripted_model import Reply, calling
from tests.support.prose import passage

ROLES = ("user", "assistant", "user")
FORMS = {
    "dicts": (CHAT, lambda role, text: {"role": role, "content": text}),
    "langchain": (LANGCHAIN, lambda role, text: (HumanMessage if role == "user" else AIMessage)(text)),
    "semantic_kernel": (CONTENTS, lambda role, text: ChatMessageContent(role=role, content=text)),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_in_place_is_noticed(form):
    dialect, message = FORMS[form]
    items = [message(role, "x" * 100) for role in ROLES]
    before = History().followed_by(dialect, items)
    (items[0] if isinstance(items[0], dict) else vars(getattr(items[0], "items", items)[0])).update(
        {"text" if form == "semantic_kernel" else "content": "cleared"}
    )
    items += [message(role, "y" * 10) for role in ROLES[1:]]
    after = before.followed_by(dialect, items)
    assert (before.chars, after.chars) == (300, 227)
    assert after == History().followed_by(dialect, items)


def test_a_prompt_that_is_filled_in_again_for_each_request_is_read_again():
    block = {"type": "text", "text": "The first customer's letter."}
    items = [{"role": "user", "content": [block]}]
    first = History().followed_by(CHAT, items)
    block["text"] = "Another's."
    assert [message.text for message in first.followed_by(CHAT, items).messages] == ["Another's."]


def test_an_artifact_that_cannot_be_compared_is_no_fault():
    class Array:
        def __eq__(self, other):
            raise ValueError("The truth value of an array is ambiguous.")

    first, second = ([ToolMessage("rows", tool_call_id="1", artifact=Array())] for _ in range(2))
    assert History().followed_by(LANGCHAIN, first).followed_by(LANGCHAIN, [*second, HumanMessage("So?")]).chars == 7


@pytest.mark.parametrize("limit", [None, 20], ids=["whole", "truncated"])
@pytest.mark.parametrize("name", ["openai_chat", "anthropic", "langgraph", "semantic_kernel", "openai_agents"])
def test_each_message_is_read_once(model, monkeypatch, name, limit):
    read, follow = [], History.followed_by

    def counting(history, dialect, items):
        following = follow(history, dialect, items)
        known = set(map(id, history.messages))
        read.extend(message for message in following.messages if id(message) not in known and message.role == "tool")
        return following

    monkeypatch.setattr(History, "followed_by", counting)
    runguard.install("support", max_single_result_tokens=limit)
    model.script("Well?", [*(calling(query=passage(n, 3)) for n in range(6)), Reply("Done.")])
    kind = driver_class(name)

    def search(query: str) -> str:
        """Search."""
        return passage(query)

    assert kind(model.url, search, mode=kind.modes[0]).ask("Well?") == "Done."
    assert len(read) in ((6, 12) if limit else (6,))  # as the program has it, and as it is sent
