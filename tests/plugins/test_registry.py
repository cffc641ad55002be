import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
import pytest

from prepkit_core import PrepkitError, PrepSearch, Registry, TFType, as_operator, hookimpl

if TYPE_CHECKING:
    from collections.abc import Sequence

SINE = as_operator(np.sin, "test-sine")
COSINE = as_operator(np.cos, "test-cosine")


def plugin(name, **hooks):
    return SimpleNamespace(__name__=name, **{key: hookimpl(hook) for key, hook in hooks.items()})


def sole_problem(*plugins):
    """The one problem reported, once it is clear that the plugins around it still work."""
    registry = Registry(*plugins, plugin("good", prepkit_operators=lambda: {"outliers": [SINE]}))
    assert SINE in registry.types["outliers"].operators
    assert "flex" in registry.strategies
    (problem,) = registry.problems
    return problem


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a distribution whose entry point is the given source."""

    def lay_out(source, entry="faulty"):
        metadata = tmp_path / "faulty_plugin-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: faulty-plugin\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[prepkit]\n{entry} = faulty_plugin\n")
        (tmp_path / "faulty_plugin.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    yield lay_out
    sys.modules.pop("faulty_plugin", None)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import no_such_library", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
    ],
)
def test_a_plugin_that_cannot_be_imported_is_named_and_logged(install, caplog, source, error):
    install(source)
    problem = sole_problem()
    assert problem.startswith(f"Plugin 'faulty' cannot load: {error}")
    assert caplog.messages == [problem]


def test_a_plugin_cannot_take_the_name_of_a_built_in_one(install):
    install("", entry="search")
    assert sole_problem() == "Plugin 'search' from faulty-plugin repeats a plugin's name"


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"prepkit_operator": lambda: {}}, "has a bad hook: unknown hook 'prepkit_operator'"),
        ({"prepkit_operators": lambda stray: {}}, "stray"),
        ({"prepkit_tf_types": lambda: 1 / 0}, "failed in prepkit_tf_types: ZeroDivisionError"),
        ({"prepkit_tf_types": lambda: [COSINE]}, "gave a bad answer to prepkit_tf_types"),
        ({"prepkit_operators": lambda: [COSINE]}, "gave a bad answer to prepkit_operators"),
        ({"prepkit_operators": lambda: {"outliers": [np.cos]}}, "wrap it with as_operator"),
        ({"prepkit_operators": lambda: {"outlier": [COSINE]}}, "TF type 'outlier'. Known: "),
    ],
)
def test_a_broken_hook_is_named(hooks, cause):
    problem = sole_problem(plugin("faulty", **hooks))
    assert problem.startswith("Plugin 'faulty' ")
    assert cause in problem


def test_a_repeated_operator_is_named_and_its_neighbours_join():
    impostor = as_operator(np.tan, "standardize")
    registry = Registry(plugin("late", prepkit_operators=lambda: {"outliers": [impostor, COSINE]}))
    assert registry.problems == [
        "Plugin 'late' repeats the operator 'standardize' of 'ops_sklearn'"
    ]
    assert registry.operator("standardize") != impostor
    assert impostor not in registry.types["outliers"].operators
    assert COSINE in registry.types["outliers"].operators


@pytest.mark.parametrize(
    ("hooks", "repeated"),
    [
        (
            {"prepkit_tf_types": lambda: [TFType(name="outliers", operators=[COSINE])]},
            "TF type 'outliers' of 'ops_sklearn'",
        ),
        ({"prepkit_strategies": lambda: {"flex": dict}}, "strategy 'flex' of 'search'"),
        ({"prepkit_models": lambda: [SimpleNamespace(name="linear")]}, "model 'linear' of 'core'"),
    ],
)
def test_a_repeated_name_stays_with_its_first_owner(hooks, repeated):
    late = plugin("late", **hooks)
    assert sole_problem(late) == f"Plugin 'late' repeats the {repeated}"
    with_late, without = Registry(late), Registry()
    assert with_late.types == without.types
    assert with_late.strategies == without.strategies
    assert type(with_late.models["linear"]) is type(without.models["linear"])


def test_a_strategy_may_be_annotated_with_names_that_only_type_checkers_import(shoppers):
    def pinning(names: Sequence[str] = ()):
        return Registry().strategies["default"](pin={"normalization": names[0]})

    registry = Registry(plugin("typed", prepkit_strategies=lambda: {"typed": pinning}))
    search = PrepSearch("typed", strategy_params={"names": ["min-max"]}, registry=registry)
    assert search.fit_transform(*shoppers)["income"].max() == pytest.approx(1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"strategy": "flux"}, "Unknown strategy 'flux'. Known: .*flex"),
        ({"model": "liner"}, "Unknown model 'liner'. Known: .*linear"),
        ({"strategy_params": {"forbid": "minmax"}}, "'minmax'. Known: .*min-max"),
    ],
)
def test_an_unknown_name_lists_the_known_ones(parameters, message):
    search = PrepSearch(**{"strategy": "default", **parameters})
    with pytest.raises(PrepkitError, match=message):
        search.fit(np.arange(200.0)[:, None], np.arange(200) % 2)
