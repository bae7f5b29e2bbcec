import copy
import pickle
import tomllib
from pathlib import Path

import pytest

import runguard
from runguard import BreakerConfig, ConfigError
from runguard.config import SETTINGS, Layers, Policy, check
from runguard.config.presets import PRESETS

ROOT = Path(__file__).parents[2]


def config(**layers):
    return Policy.of(Layers(**layers)).config


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"budget": 2}, "budget: no such field; did you mean budget_usd?"),
        ({"budget_usd": "2"}, "budget_usd: Expected `float | null`, got `str`"),
        ({"budget_usd": float("nan")}, "budget_usd: must be a finite number"),
        ({"max_turns": -1}, "max_turns: must be at least 0, not -1"),
        ({"max_turns": True}, "max_turns: Expected `int | null`, got `bool`"),
        ({"spiral_similarity": 1.5}, "spiral_similarity: must be at most 1, not 1.5"),
        ({"mode": "on"}, "one of: enforce, shadow, off"),
        ({"actions": {"tool_spiral": "kill"}}, "one of: escalate, stop, steer, log, off"),
        ({"tools": {"poll": {"exmpt": True}}}, "tools.poll.exmpt: no such field; did you mean exempt?"),
        ({"prices": {"mine": {"input": -1}}}, "prices.mine.input: must be at least 0"),
    ],
)
def test_a_mistake_is_named(fields, message):
    for make in BreakerConfig, runguard.install, runguard.session, runguard.guard:
        with pytest.raises(ConfigError) as error:
            make(**fields)
        assert message in str(error.value)


def test_defaults_and_presets_are_valid():
    defaults = {name: setting.default for name, setting in SETTINGS.items()}
    for values in defaults, *PRESETS.values():
        assert check(values) == values


def test_layers_apply_in_order():
    layers = {"project": {"max_depth": 9}}
    assert config(**layers).max_depth == 9
    layers["code"] = {"preset": "watsonx"}
    assert config(**layers).max_depth == 4
    layers["code"] |= {"max_depth": 7}
    assert config(**layers).max_depth == 7
    layers["dashboard"] = {"max_depth": 8}
    assert Layers(**layers).resolve()["max_depth"] == (8, "dashboard")


def test_a_projects_own_values_refine_its_preset():
    chosen = config(project={"preset": "watsonx", "max_depth": 9})
    assert (chosen.max_depth, chosen.max_session_tokens) == (9, 6000)


def test_a_value_that_equals_the_default_still_wins_over_a_preset():
    given = BreakerConfig(preset="watsonx", max_depth=SETTINGS["max_depth"].default).given
    assert config(code=given).max_depth == SETTINGS["max_depth"].default != 4


@pytest.mark.parametrize(("dashboard", "budget"), [(5.0, 1.0), (None, 1.0), (0.5, 0.5)])
def test_a_sessions_cap_is_only_ever_tightened(dashboard, budget):
    assert config(session={"budget_usd": 1.0}, dashboard={"budget_usd": dashboard}).budget_usd == budget


def test_the_dashboard_cannot_turn_on_text_that_code_kept_in():
    assert config(code={"capture": "none"}, dashboard={"capture": "text"}).capture == "none"


def test_tables_merge_by_row_and_column():
    policy = Policy.of(
        Layers(
            code={"tools": {"read_*": {"polling": True, "max_plugin_repeats": 8}}},
            dashboard={"tools": {"read_*": {"price_usd": 0.1}, "read_log": {"max_plugin_repeats": 20}}},
        )
    )
    tool = policy.tool("read_log")
    assert (tool.polling, tool.price_usd, tool.config.max_plugin_repeats) == (True, 0.1, 20)
    assert policy.tool("read_file").config.max_plugin_repeats == 8
    assert policy.tool("write").config is policy.config


@pytest.mark.parametrize("order", [list, reversed])
def test_the_longer_pattern_wins_in_any_order(order):
    tools = dict(order([("read_*", {"price_usd": 1}), ("*", {"price_usd": 2, "exempt": True})]))
    tool = Policy.of(Layers(code={"tools": tools})).tool("read_log")
    assert (tool.exempt, tool.polling, tool.price_usd) == (True, False, 1)


def test_what_a_newer_server_sends_is_ignored():
    assert config(dashboard={"invented": 1, "preset": "invented", "max_turns": 3}) == BreakerConfig(max_turns=3)


def test_one_unknown_cell_does_not_cost_its_table():
    newer = {"tools": {"poll": {"exempt": True, "invented": 1}}, "actions": {"invented": "log", "no_progress": "log"}}
    assert config(dashboard=newer) == BreakerConfig(tools={"poll": {"exempt": True}}, actions={"no_progress": "log"})


def test_a_config_survives_copying():
    original = BreakerConfig(preset="vertex", budget_usd=2)
    for copied in copy.deepcopy(original), pickle.loads(pickle.dumps(original)):
        assert (copied, copied.given) == (original, {"preset": "vertex", "budget_usd": 2.0})


def test_both_distributions_agree():
    server, client = (tomllib.loads((ROOT / path / "pyproject.toml").read_text())["project"] for path in (".", "guard"))
    assert set(client["dependencies"]) <= set(server["dependencies"])
    assert server["version"] == client["version"] == runguard.__version__
