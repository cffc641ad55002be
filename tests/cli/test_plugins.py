import sys

import pytest

GREETER = """
import click
from prepkit_core import hookimpl

@hookimpl
def prepkit_commands():
    greet = click.Command("greet", callback=lambda: click.echo("hello"), help="Say hello.")
    return [greet, click.Command("fit"), "not a command"]

@hookimpl
def prepkit_strategies():
    return {"default": dict, "mine": dict}
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    site = tmp_path / "site"
    info = site / "third_party-2.5.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: third-party\nVersion: 2.5\n")
    (info / "entry_points.txt").write_text("[prepkit]\ngreeter = greeter\nwreck = no_such_module\n")
    (site / "greeter.py").write_text(GREETER)
    monkeypatch.syspath_prepend(site)
    yield
    sys.modules.pop("greeter", None)


def test_a_plugin_adds_a_command_but_cannot_replace_one(prepkit):
    assert prepkit("greet").stdout == "hello\n"
    assert "Say hello." in prepkit("--help").stdout
    assert "--target" in prepkit("fit --help").stdout


def test_plugins_lists_what_each_brings_and_names_every_problem(prepkit):
    text = " ".join(prepkit("plugins").stdout.split())
    for expected in (
        "greeter third-party 2.5",
        "normalization (number) standardize, min-max",
        "mine [greeter]",
        "linear forest boosting",
        "greet Say hello.",
        "Plugin 'wreck' cannot load: ModuleNotFoundError",
        "Plugin 'greeter' repeats the strategy 'default'",
        "Plugin 'greeter' repeats the command 'fit'",
        "Plugin 'greeter' must answer prepkit_commands with a list",
    ):
        assert expected in text


def test_plugins_names_a_problem_once(prepkit):
    output = prepkit("plugins").output
    assert output.count("cannot load") == output.count("repeats the strategy") == 1
