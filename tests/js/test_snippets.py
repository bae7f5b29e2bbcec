import json

import pytest

from tests.docs.pages import PAGES, snippets
from tests.js.conftest import run
from tests.support.programs import require

SNIPPETS = {
    f"{page.stem}-{number}": snippet for page in PAGES for number, snippet in enumerate(snippets(page, "ts"), 1)
}


@pytest.mark.parametrize("versions_config", ["tsconfig.json", "tsconfig.ai7.json"])
def test_the_manuals_snippets_compile(package, tmp_path, versions_config):
    (tmp_path / "node_modules").symlink_to(package / "node_modules")
    for name, snippet in SNIPPETS.items():
        (tmp_path / f"{name}.mts").write_text(snippet)
    config = {"extends": str(package / versions_config), "include": ["*.mts", f"{package}/test/manual-types.d.ts"]}
    (tmp_path / "tsconfig.json").write_text(json.dumps(config))
    run([package / "node_modules" / ".bin" / "tsc", "-p", tmp_path], package)


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_runs(package, server, name):
    node = [require("node"), "--import=./test/manual.js", "--input-type=module"]
    program = f"{SNIPPETS[name]}\nconsole.log('the end')"
    assert "the end" in run([*node, "--eval", program], package, server.agent_environment)
