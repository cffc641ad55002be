"""Fast models that tell a search what a feature would add, without the end model."""

from prepkit_fe.standins.base import StandIn
from prepkit_fe.standins.forest import ForestStandIn
from prepkit_fe.standins.linear import LinearStandIn
from prepkit_fe.workbench import Workbench

__all__ = ["StandIn", "stand_in_for"]


def stand_in_for(bench: Workbench) -> StandIn:
    return (LinearStandIn if bench.task.model.family == "linear" else ForestStandIn)(bench)
