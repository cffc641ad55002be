"""Finding an exporter and calling it."""

import importlib
from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core.errors import PrepkitError, choose
from prepkit_core.plugins.signatures import parameter_names

if TYPE_CHECKING:
    from prepkit_core.plugins.registry import Registry
    from prepkit_core.recipe.recipe import Recipe


@attrs.frozen
class Exporter:
    """Names its function rather than holding it, so that its library may be absent."""

    function: str
    """As `module:name`. It takes a recipe and keyword options, and returns text or bytes."""
    install: str = ""
    """What to install if the module cannot be imported."""


def exported(recipe: Recipe, to: str, registry: Registry, **options: Any) -> str | bytes:
    exporter = choose("export format", to, registry.exporters)
    module, name = exporter.function.split(":")
    try:
        function = getattr(importlib.import_module(module), name)
    except ImportError as error:
        needed = exporter.install or error.name
        raise PrepkitError(f"Exporting to {to} needs a library: pip install {needed}") from error
    accepted = parameter_names(function)[1:]
    for option in options:
        choose(f"option for {to}", option, dict.fromkeys(accepted))
    result: str | bytes = function(recipe, **options)
    return result
