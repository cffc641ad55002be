"""The deadline that every stage of a search watches."""

import math
import threading
import time

import attrs


@attrs.define
class Cuts:
    """How often work was cut short, on a clock or on any that derives from it."""

    count: int = 0


@attrs.frozen
class Clock:
    deadline: float = math.inf
    interrupted: threading.Event = attrs.Factory(threading.Event)
    cuts: Cuts = attrs.Factory(Cuts)

    @classmethod
    def after(cls, seconds: float | None) -> Clock:
        return cls(math.inf if seconds is None else time.monotonic() + seconds)

    @property
    def limited(self) -> bool:
        return math.isfinite(self.deadline)

    def remaining(self) -> float:
        return 0.0 if self.interrupted.is_set() else max(self.deadline - time.monotonic(), 0.0)

    def expired(self) -> bool:
        expired = self.remaining() <= 0
        self.cuts.count += expired
        return expired

    def share(self, fraction: float) -> Clock:
        """A clock that runs out after this fraction of the remaining time."""
        return attrs.evolve(self, deadline=time.monotonic() + fraction * self.remaining())

    def leaving(self, seconds: float) -> Clock:
        return attrs.evolve(self, deadline=self.deadline - seconds)

    def uninterrupted(self) -> Clock:
        """The same deadline, for work that keeps a search's best and so must outlast Ctrl-C."""
        return attrs.evolve(self, interrupted=threading.Event())

    def __reduce__(self) -> tuple[object, ...]:
        # Another machine has another monotonic clock.
        return Clock.after, (self.remaining(),)
