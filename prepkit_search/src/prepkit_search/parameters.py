"""The parameters of Fix and Flex."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from prepkit_core import CURVE, TFType, choose, names
from prepkit_search.options import SpaceOptions

POSITIVE = [attrs.validators.instance_of(int), attrs.validators.ge(1)]
_KNOTS: Any = attrs.validators.optional(
    [attrs.validators.instance_of(int), attrs.validators.ge(16)]
)
_FLAG = attrs.validators.instance_of(bool)


def _present(parameters: object, field: object, device: str) -> None:
    if device != "cpu":
        import torch

        if (torch.device(device).index or 0) >= torch.cuda.device_count():
            raise ValueError(f"torch finds no GPU {device!r} on this machine")


@attrs.frozen(kw_only=True)
class EngineParameters(SpaceOptions):
    flexible: ClassVar[bool] = False
    steps: int = attrs.field(default=240, validator=POSITIVE)
    max_operators: int = attrs.field(default=2, validator=POSITIVE)
    """Per step of a pipeline. 1 is the discrete mode."""
    branches: int = attrs.field(default=4, validator=POSITIVE)
    """The most outputs that a number column may have."""
    searched_columns: int = attrs.field(default=200, validator=POSITIVE)
    """Of more number columns, the weaker ones keep the default pipeline."""
    order: tuple[str, ...] = attrs.field(default=(), converter=names)
    """The ordered TF types to run, instead of all by rank. One listed twice runs twice."""
    knots: int | None = attrs.field(default=128, validator=_KNOTS)
    """None evaluates every row, as the paper does."""
    second_order: bool = attrs.field(default=False, validator=_FLAG)
    bilevel: bool = attrs.field(default=True, validator=_FLAG)
    """False trains the pipeline on the training rows too."""
    shared: bool = attrs.field(default=False, validator=_FLAG)
    """True gives all columns the same ordered operators."""
    device: str = attrs.field(
        default="cpu", validator=[attrs.validators.matches_re(r"cpu|cuda(:\d+)?"), _present]
    )
    restarts: int = attrs.field(validator=POSITIVE)
    """Descents from the default pipeline. The end model chooses among their results."""

    @restarts.default
    def _usual_restarts(self) -> int:
        # A curve makes up for most of what an unlucky descent misses.
        return (3 if self.flexible else 1) + (0 if self.curves else 2)

    @property
    def curves(self) -> bool:
        """Whether learned curves may join. They would undo a pipeline that the user restricted."""
        restricted = self.space == "paper" or self.pin or self.order or self.shared
        return not (restricted or self.max_operators == 1 or CURVE.name in self.forbid)

    def ordered(self, types: Sequence[TFType]) -> Sequence[TFType]:
        known = {tf_type.name: tf_type for tf_type in types}
        return [choose("ordered TF type", name, known) for name in self.order] or types
