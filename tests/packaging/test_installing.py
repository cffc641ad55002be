import json
import re
import zipfile
from email import message_from_bytes
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine

from plugins.glitch_table import glitch_table

WHERE = """
import importlib, sys
for name in sys.argv[1:]:
    print(importlib.import_module(name).__file__)
"""
STEPS = """
import json, sys
from prepkit_core import Recipe
print(json.dumps(Recipe.load(sys.argv[1]).pipelines()))
"""


def accuracy(environment, train, test, target, strategy, *options):
    """Run the main job, and score its predictions."""
    train.to_csv(environment.folder / "train.csv", index=False)
    test.drop(columns=target).to_csv(environment.folder / "new.csv", index=False)
    recipe, out = f"{strategy}.prepkit", f"{strategy}.csv"
    search = ["--target", target, "--strategy", strategy, *options]
    environment.run("prepkit", "fit", "train.csv", *search, "--out", recipe)
    environment.run("prepkit", "predict", recipe, "new.csv", "--out", out)
    predicted = pd.read_csv(environment.folder / out)["prediction"]
    return (predicted.to_numpy() == test[target].to_numpy()).mean()


def assert_works(environment, members):
    files = environment.run("python", "-c", WHERE, *members).splitlines()
    assert [Path(file).is_relative_to(environment.prefix) for file in files] == [True] * len(
        members
    )
    wine = load_wine(as_frame=True).frame
    assert accuracy(environment, wine[::2], wine[1::2], "target", "flex") > 0.85


def test_the_main_job_runs_from_wheels(environment, wheels, members):
    environment.install("--find-links", wheels, "prepkit-suite")
    assert_works(environment, members)


def test_the_main_job_runs_from_a_git_url(environment, repository, members):
    environment.install(f"git+{repository.as_uri()}")
    assert_works(environment, members)


def test_a_release_pins_every_member_and_names_no_folder(wheels, members):
    (suite,) = wheels.glob("prepkit_suite-*.whl")
    version = suite.name.split("-")[1]
    with zipfile.ZipFile(suite) as wheel:
        metadata = message_from_bytes(wheel.read(f"prepkit_suite-{version}.dist-info/METADATA"))
    pins = [f"{member.replace('_', '-')}=={version}" for member in members]
    assert sorted(n for n in metadata.get_all("Requires-Dist") if "extra ==" not in n) == pins


def test_the_policy_is_in_its_wheel(wheels, repository):
    (built,), policy = wheels.glob("prepkit_fe-*.whl"), "prepkit_fe/learning/policy.npz"
    with zipfile.ZipFile(built) as wheel:
        assert wheel.read(policy) == (repository / "prepkit_fe/src" / policy).read_bytes()


def test_the_report_templates_are_in_their_wheel(wheels):
    (built,) = wheels.glob("prepkit_core-*.whl")
    with zipfile.ZipFile(built) as wheel:
        names = {Path(name).name for name in wheel.namelist() if "report/templates/" in name}
    assert names == {"page.html", "parts.html", "style.css"}


def test_flex_searches_and_orders_a_plugin_once_pip_has_installed_it(
    environment, wheels, repository
):
    environment.install("--find-links", wheels, "prepkit-suite", repository / "plugins_example")
    train, test = glitch_table(2_000, seed=0), glitch_table(1_000, seed=1)
    # A learned curve would find the shape in any order.
    flex, fix = (
        accuracy(environment, train, test, "failed", name, "--set", "forbid=curve")
        for name in ("flex", "fix")
    )
    assert flex > max(0.85, fix + 0.1)
    pipelines = json.loads(environment.run("python", "-c", STEPS, "flex.prepkit"))
    assert re.search("(reset values|clip to).*distance from the mean", pipelines["pressure"])
    assert any("ignore case and separators" in steps for steps in pipelines.values())
