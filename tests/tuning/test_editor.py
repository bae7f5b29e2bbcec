import pytest

from dashboard.control import config, instances
from dashboard.tuning.editor.form import ConfigForm
from dashboard.tuning.editor.submission import SINGLES, TABLES
from dashboard.tuning.scope import Scope
from runguard.config import SETTINGS
from runguard.transport.wire import Instance
from tests.support.stored import healthy, store_run
from tests.tuning.forms import fields_in

ODD_LAYER = {
    "mode": "enforce",
    "budget_usd": None,
    "step_budget_usd": 1e-07,
    "spiral_similarity": 0.1 + 0.2,
    "across_turns": False,
    "grounding_tools": ["a,b", " none "],
    "actions": {"no_progress": "log"},
    "tools": {" spaced <b> ": {"exempt": False, "polling": True, "max_fail_rate": None}, "read_*": {"price_usd": 0.5}},
    "prices": {"own-model": {"input": 1.25}},
}


@pytest.fixture
def save(signed_in, agent):
    """Opens the editor, changes some inputs and saves."""

    def opened_and_saved(changes, without=()):
        fields = fields_in(signed_in.get(agent.get_absolute_url())) | changes
        return signed_in.post(agent.get_absolute_url(), {name: fields[name] for name in fields if name not in without})

    return opened_and_saved


def form_of(scope):
    return ConfigForm(scope, scope.saved.values, scope.saved.number)


def test_every_setting_has_an_input(signed_in, agent):
    fields = fields_in(signed_in.get(agent.get_absolute_url()))
    assert {path[0] for name, path in SINGLES.items() if name in fields} | set(TABLES) == set(SETTINGS)
    assert all(f"{table}-posted" in fields for table in TABLES)


def test_only_what_was_changed_is_stored(project, scope, save):
    config.save(project, None, {"mode": "shadow", "budget_usd": 9, "tools": {"wait": {"polling": True}}}, author="x")

    response = save({"spiral_min_repeats": "9", "action-no_progress": "log", "note": "Too eager"})

    saved = scope().saved
    assert response.status_code == 302
    assert saved.values == {"spiral_min_repeats": 9, "actions": {"no_progress": "log"}}
    assert (saved.author, saved.note) == ("admin", "Too eager")


def test_saving_keeps_untouched_values_exactly(project, agent, scope, save):
    config.save(project, agent, ODD_LAYER, author="x")
    save({})
    assert scope().saved.number == 1
    save({"max_turns": "7"})
    assert scope().saved.values == ODD_LAYER | {"max_turns": 7}


def test_an_emptied_field_inherits_again(project, agent, scope, save):
    config.save(project, agent, {"budget_usd": 3, "mode": "off", "actions": {"no_progress": "log"}}, author="x")
    save({"budget_usd": " ", "action-no_progress": "", "mode": "enforce", "mode-inherited": "enforce"})
    assert scope().saved.values == {}


def test_a_mode_that_was_left_alone_is_not_pinned_when_the_default_changes_meanwhile(project, agent, scope, signed_in):
    fields = fields_in(signed_in.get(agent.get_absolute_url()))
    config.save(project, None, {"mode": "shadow"}, author="x")
    signed_in.post(agent.get_absolute_url(), fields | {"max_turns": "7"})
    assert scope().saved.values == {"max_turns": 7}


@pytest.mark.parametrize(("text", "value"), [("$2.50", 2.5), ("1,200", 1200), (" 0 ", 0), ("None", None)])
def test_numbers_as_people_type_them(scope, save, text, value):
    save({"budget_usd": text})
    assert scope().saved.values == {"budget_usd": value}


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("budget_usd", "0,500", "must be a number"),
        ("budget_usd", "nan", "must be a finite number"),
        ("budget_usd", "-1", "must be at least 0"),
        ("spiral_similarity", "80", "must be at most 1"),
        ("max_turns", "2.5", "must be a whole number"),
        ("max_turns", "1e999", "must be a whole number"),
        ("max_depth", "none", "must be a number"),
        ("preset", "wild", "one of: balanced"),
    ],
)
def test_a_bad_value_is_named_and_nothing_typed_is_lost(scope, save, name, text, problem):
    response = save({name: text, "stall_limit": "9", "note": "Why"})

    assert response.status_code == 400
    assert problem in response.context["form"].errors[name]
    assert SETTINGS[name].title in response.context["form"].errors[name]
    assert {"stall_limit": "9", "note": "Why"}.items() <= fields_in(response).items()
    assert scope().saved.number == 0


def test_rows_are_added_changed_and_removed(project, agent, scope, save):
    config.save(project, agent, {"tools": {"a": {"exempt": True}, "b": {"polling": True}}}, author="x")
    new_tool = {"tools-77-key": " c\0 ", "tools-77-polling": "on", "tools-77-spiral_min_repeats": "12"}
    new_price = {"prices-3-key": "own-*", "prices-3-input": "0.5", "tools-78-key": ""}

    save(new_tool | new_price | {"tools-1-exempt": "on"}, without=["tools-0-key", "tools-1-polling"])

    assert scope().saved.values == {
        "tools": {"b": {"exempt": True}, "c\ufffd": {"polling": True, "spiral_min_repeats": 12}},
        "prices": {"own-*": {"input": 0.5}},
    }


def test_an_inherited_exemption_can_be_switched_off(project, scope, save):
    config.save(project, None, {"tools": {"wait": {"exempt": True}}}, author="x")
    save({}, without=["tools-0-exempt"])
    assert scope().saved.values == {"tools": {"wait": {"exempt": False}}}


@pytest.mark.parametrize(("key", "problem"), [("", "a row has no name"), ("a", "a has two rows")])
def test_a_row_needs_a_name_of_its_own(save, key, problem):
    response = save({"tools-1-key": "a", "tools-1-exempt": "on", "tools-2-key": key, "tools-2-price_usd": "3"})
    assert problem in response.text
    assert fields_in(response)["tools-2-price_usd"] == "3"


def test_each_value_shows_its_source(project, agent, scope):
    config.save(project, None, {"max_turns": 40, "actions": {"no_progress": "log"}}, author="x")
    config.save(project, agent, {"preset": "strict"}, author="x")
    store_run(project, healthy(), session={"max_tool_calls": 50})
    instances.record([(agent, Instance(agent="support", writer="w", code={"budget_usd": 2.0}), True)])

    controls = form_of(scope()).controls

    names = ["max_turns", "action-no_progress", "stall_limit", "budget_usd", "max_tool_calls", "capture", "preset"]
    assert [(controls[name].inherited.words, controls[name].inherited.source) for name in names] == [
        ("40", "project"),
        ("log", "project"),
        ("4", "preset"),
        ("$2.00", "code"),
        ("50", "session"),
        ("text", "default"),
        ("balanced", "default"),
    ]


def test_a_value_that_cannot_take_effect_says_so(project, agent, scope):
    store_run(project, healthy(), session={"budget_usd": 1, "max_turns": 50}, capture="none")
    config.save(project, agent, {"budget_usd": 5, "max_turns": 20, "capture": "text"}, author="x")

    controls = form_of(scope()).controls

    assert [name for name, control in controls.items() if control.warning] == ["budget_usd", "capture"]
    assert "$1.00" in controls["budget_usd"].warning


def test_a_concurrent_edit_is_refused_and_both_survive(project, agent, scope, signed_in):
    config.save(project, agent, {"max_turns": 5, "max_depth": 2}, author="x")
    mine = fields_in(signed_in.get(agent.get_absolute_url())) | {"budget_usd": "3", "max_depth": ""}
    config.patch(project, agent, {"max_turns": 6, "mode": "shadow"}, author="robin")

    refused = signed_in.post(agent.get_absolute_url(), mine)

    assert refused.status_code == 409
    assert "robin saved version 2" in refused.text
    assert scope().saved.values == {"max_turns": 6, "max_depth": 2, "mode": "shadow"}
    signed_in.post(agent.get_absolute_url(), fields_in(refused))
    assert scope().saved.values == {"max_turns": 6, "mode": "shadow", "budget_usd": 3}


def test_a_pause_meanwhile_is_no_conflict(agent, scope, signed_in):
    mine = fields_in(signed_in.get(agent.get_absolute_url())) | {"budget_usd": "3"}
    config.pause(agent, "robin")
    assert signed_in.post(agent.get_absolute_url(), mine).status_code == 302
    assert scope().layers.paused


def test_the_same_editor_sets_the_defaults(project, signed_in, scope):
    url = Scope(project).get_absolute_url()
    signed_in.post(url, fields_in(signed_in.get(url)) | {"mode": "shadow"})
    assert (scope().layers.project, scope().layers.dashboard) == ({"mode": "shadow"}, {})


def test_a_link_fills_the_form_in_and_saves_nothing(agent, scope, signed_in):
    filled = signed_in.get(agent.get_absolute_url(), {"edit": '{"max_turns": 7}'})
    broken = signed_in.get(agent.get_absolute_url(), {"edit": '{"max_turn": 7}'})
    assert fields_in(filled)["max_turns"] == "7"
    assert "did you mean max_turns" in broken.text
    assert scope().saved.number == 0


def test_versions_show_what_changed_and_roll_back(project, agent, scope, signed_in):
    config.save(project, agent, {"max_turns": 5}, author="robin", note="First")
    config.save(project, agent, {"max_turns": 6, "tools": {"a": {"exempt": True}}}, author="sam")

    shown = signed_in.get(scope().url("versions")).context["revisions"]
    assert [[(change.before, change.after) for change in changes] for _, changes in shown] == [
        [("5", "6"), ("not set", "on")],
        [("not set", "5")],
    ]

    stale = signed_in.post(scope().url("rollback", 1), {"based_on": 1}, follow=True)
    assert "sam saved version 2" in stale.text
    signed_in.post(scope().url("rollback", 1), {"based_on": 2})
    assert (scope().saved.number, scope().saved.values) == (3, {"max_turns": 5})


def test_the_first_edit_can_be_rolled_back_too(project, agent, scope, signed_in):
    config.save(project, agent, {"max_turns": 5}, author="robin")
    assert scope().url("rollback", 0) in signed_in.get(scope().url("versions")).text
    assert signed_in.get(f"{scope().get_absolute_url()}?version=0").status_code == 200
    signed_in.post(scope().url("rollback", 0), {"based_on": 1})
    assert (scope().saved.number, scope().saved.values) == (2, {})
