"""The manual's `sh` and `python` blocks run, in order, beside the example tables."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from prepkit_core.cli import main

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# These two have tests of their own, which also check what their examples say.
CHECKED_ELSEWHERE = ("plugins.md", "python.md")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    p for p in PAGES if BLOCK.search(p.read_text()) and p.name not in CHECKED_ELSEWHERE
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["make_table.py"])
    runpy.run_path(str(ROOT / "examples/make_table.py"), run_name="__main__")
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(block, names)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            assert program == "prepkit"
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
