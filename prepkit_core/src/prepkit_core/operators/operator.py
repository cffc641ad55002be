"""The operator protocol."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core.arrays import Array

if TYPE_CHECKING:
    from prepkit_core.table import Kind, Target

State = dict[str, Any]


@attrs.frozen(kw_only=True)
class FitContext:
    """What `fit` may know besides its input."""

    weights: Array | None = None
    """One per row, for operators that declare `weighted`."""
    target: Target | None = None
    """For operators that declare `uses_target`."""
    settings: Mapping[str, Any] = attrs.Factory(dict)
    """Values that the search chose for this step. Refitting does not change them."""
    labels: tuple[str, ...] = ("",)
    """The labels of the first input's columns."""
    seed: int = 0


@attrs.frozen(kw_only=True)
class Operator:
    """A black box that fits on a block of columns and transforms one.

    A block is a read-only array of rows by columns: float64 for numbers and dates (seconds since
    1970), objects for categories. Gaps are NaN and None. An operator keeps nothing on itself:
    `fit` returns its state, made of JSON values and arrays. Each column is treated independently
    of the others, and each row's output depends on that row and the state alone.
    """

    name: str
    """Unique among installed operators. Saved files refer to it."""
    words: str = ""
    """What it does, for a reader: "clip to the middle 98%"."""
    text: str = ""
    """Its formula, with {0}, {1} for the inputs. Defaults to `name({0})`."""
    accepts: tuple[Kind, ...] = ("number",)
    """The kind of each input."""
    returns: Kind = "number"
    widens: bool = False
    """It turns one column into any number, and names them in `labels`."""
    uses_target: bool = False
    """It learns from the target, so its training output is cross-fitted."""
    reads_others: int = 0
    """How many other number columns it wants, most correlated first."""
    weighted: bool = False
    """It honours `context.weights`, or only needs to know which values occur."""
    fills: bool = False
    """Its output has no gaps, whatever the input."""
    commutative: bool = False
    for_trees: bool = False
    """Only trees can use its output. Such an encoder is their default wherever it suits."""
    anchors: bool = False
    """Its settings are places on its inputs' scales, so a refit must not move those scales."""

    def suits(self, block: Array) -> bool:
        """Whether a search should try it on this column. Not asked of the ordered types."""
        return True

    def fit(self, block: Array, context: FitContext) -> State:
        return dict(context.settings)

    def transform(self, state: State, block: Array) -> Array:
        raise NotImplementedError

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        """`fit`, for an operator with several inputs."""
        return self.fit(blocks[0], context)

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        """`transform`, for an operator with several inputs."""
        return self.transform(state, blocks[0])

    def labels(self, state: State) -> list[str] | None:
        """What to append to the column's name for each output, if the operator widens."""
        return None

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        """The text of output column `part`, given the text of the inputs."""
        if self.text:
            return self.text.format(*inputs)
        label = ""
        if self.widens:
            label = labels[part] if (labels := self.labels(state)) else str(part)
        return f"{self.name.replace('-', '_')}({', '.join(inputs)}){f'[{label}]' if label else ''}"

    def describe(self, state: State) -> str:
        return self.words or self.name

    @property
    def is_curve(self) -> bool:
        """Whether it is a function of one number, which can be evaluated on knots."""
        simple = not (self.widens or self.uses_target or self.reads_others)
        return simple and self.accepts == ("number",) and self.returns == "number"
