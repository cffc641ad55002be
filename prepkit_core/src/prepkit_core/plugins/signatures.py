"""The parameters that a plugin's function or class takes."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def parameter_names(function: Callable[..., Any]) -> list[str]:
    # Evaluating the annotations would fail on a name imported under TYPE_CHECKING.
    return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters)
