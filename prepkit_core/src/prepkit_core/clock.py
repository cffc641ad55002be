"""The deadline that every stage of a search watches."""

import math
import threading
import time

import attrs


@attrs.frozen
class Clock:
    deadline: float = math.inf
    interrupted: threading.Event = attrs.Factory(threading.Event)

    @classmethod
    def after(cls, seconds: float | None) -> "Clock":
        return cls(math.inf if seconds is None else time.monotonic() + seconds)

    @property
    def limited(self) -> bool:
        return math.isfinite(self.deadline)

    def remaining(self) -> float:
        return 0.0 if self.interrupted.is_set() else max(self.deadline - time.monotonic(), 0.0)

    def expired(self) -> bool:
        return self.remaining() <= 0

    def share(self, fraction: float) -> "Clock":
        """A clock that runs out after this fraction of the remaining time."""
        return attrs.evolve(self, deadline=time.monotonic() + fraction * self.remaining())

    def leaving(self, seconds: float) -> "Clock":
        return attrs.evolve(self, deadline=self.deadline - seconds)

    def __reduce__(self) -> tuple[object, ...]:
        # Another machine has another monotonic clock.
        return Clock.after, (self.remaining(),)
