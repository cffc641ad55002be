"""torch's process-wide settings, changed for a search and then put back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_GENERATOR = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are too small to gain from threads, which would also change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Dropout and lazy layers draw from torch's one generator, so threads take turns with it."""
    with _GENERATOR, one_thread(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
