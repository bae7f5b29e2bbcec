import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from runguard.config.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("guard/js/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def output_of(program):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RUNGUARD_")}
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True, timeout=120)


def test_the_readmes_agent_is_stopped_as_it_says():
    readme = ROOT / "README.md"
    (program,) = snippets(readme)
    printed = output_of(program).strip()
    assert len([line for line in program.splitlines() if line]) <= 10
    assert printed.startswith("RunGuard stopped")
    assert printed in readme.read_text()


def test_the_sdk_pages_snippets_run_in_order():
    assert "RunGuard stopped" in output_of("\n".join(snippets(ROOT / "docs/sdk.md")))


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_config_reference_is_current():
    assert (ROOT / "docs/configuration.md").read_text() == reference(), "regenerate it, as its first lines say"
