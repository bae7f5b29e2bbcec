import json
import runpy
import shutil

import pytest

from tests.js.conftest import SOURCE, run
from tests.support.programs import require


def test_the_config_types_are_those_of_the_schema():
    script = runpy.run_path(str(SOURCE / "scripts" / "generate_config.py"))
    assert script["TARGET"].read_text() == script["source"](), "run `python guard/js/scripts/generate_config.py`"


def test_the_lock_file_names_no_registry():
    packages = json.loads((SOURCE / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []


def test_it_passes_the_linter_and_compiles_against_both_versions(package):
    run([require("npm"), "run", "lint"], package)


@pytest.mark.parametrize("ai_package", ["ai", "ai7"])
def test_it_guards_the_real_ai_sdk(package, server, ai_package):
    environment = server.agent_environment | {"AI_PACKAGE": ai_package, "RUNGUARD_TOKEN": server.token}
    files = sorted(package.glob("test/*.test.js"))
    assert "fail 0" in run([require("node"), "--test", "--test-reporter=spec", *files], package, environment)


def test_an_edge_runtime_needs_only_fetch(package, server):
    spy = "const real = fetch; globalThis.fetch = (url, ...rest) => (console.log(url), real(url, ...rest));"
    node = [require("node"), "--conditions=workerd", f"--import=data:text/javascript,{spy}"]
    said = run([*node, "examples/research.mjs"], package, server.agent_environment)
    assert f"{server.url}/v1/steps" in said and "RunGuard stopped research" in said
    assert [path.name for path in package.glob("dist/*.js") if '"node:' in path.read_text()] == ["request.node.js"]


def test_the_tarball_installs_alone_and_guards_the_example(package, server, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run([require("npm"), "install", "--offline", "--no-audit", next(package.glob("*.tgz"))], tmp_path)
    assert [path.name for path in tmp_path.glob("node_modules/[!.]*")] == ["runguard-ai"]

    (tmp_path / "node_modules" / "ai").symlink_to(SOURCE / "node_modules" / "ai")
    example = shutil.copy(SOURCE / "examples" / "research.mjs", tmp_path)
    assert "RunGuard stopped research (tool_spiral)" in run(
        [require("node"), example], tmp_path, server.agent_environment
    )
    assert "stop" in [trip["action"] for trip in server.api("GET", "/api/trips?agent=research")["results"]]
