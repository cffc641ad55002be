"""Where jobs run: on local threads or processes, or through joblib on a Dask cluster."""

import contextlib
import contextvars
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import joblib
from sklearn.utils.parallel import Parallel, delayed

from prepkit_core.errors import PrepkitError

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 120

_CLUSTER: contextvars.ContextVar[Any] = contextvars.ContextVar("cluster", default=None)


def run_jobs[T](
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], n_jobs: int | None, prefer: str
) -> Iterator[T]:
    """The function of each tuple of arguments, in order. A cluster uses all of its workers."""
    results: Iterator[T]
    if (cluster := _active_cluster()) is None:
        local = Parallel(n_jobs, prefer=prefer, return_as="generator", batch_size=1)
        results = local(delayed(function)(*job) for job in jobs)
        return results
    import cloudpickle

    # joblib would scatter arrays, which are lost with their worker. Bytes stay with the scheduler,
    # which then repeats the job. A fault in pickling also becomes an error, and not a long wait.
    remote = Parallel(-1, backend=cluster, return_as="generator", batch_size=1)
    results = remote(delayed(_run_pickled)(cloudpickle.dumps((function, job))) for job in jobs)
    return results


def cluster_for_jobs_only() -> contextlib.AbstractContextManager[None]:
    """Keep a Dask backend from libraries' own loops: a forest would send it every tree."""
    cluster = _active_cluster()
    return contextlib.nullcontext() if cluster is None else _local_but_for(cluster)


@contextlib.contextmanager
def connected_to(address: str) -> Iterator[None]:
    """Run jobs on the cluster of this Dask scheduler."""
    try:
        import dask.config
        from distributed import Client
    except ImportError as error:
        raise PrepkitError("--scheduler needs a library: pip install dask[distributed]") from error
    with contextlib.ExitStack() as stack:
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            stack.enter_context(client)
            # Fails now if there is no worker, or it cannot import this module.
            client.submit(_run_pickled, pickle.dumps((int, ()))).result(FIRST_WORKER_SECONDS)
        except Exception as error:
            raise PrepkitError(
                f"Cannot run jobs at {address}: {error or type(error).__name__}. It needs a Dask"
                " scheduler and workers, all with prepkit installed."
            ) from error
        # Jobs carry their data on purpose.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )
        stack.enter_context(joblib.parallel_config(backend="dask", client=client))
        stack.enter_context(cluster_for_jobs_only())
        yield


def _active_cluster() -> Any:
    backend = joblib.parallel.get_active_backend()[0]
    return backend if hasattr(backend, "client") else _CLUSTER.get()


@contextlib.contextmanager
def _local_but_for(cluster: Any) -> Iterator[None]:
    token = _CLUSTER.set(cluster)
    try:
        with joblib.parallel_config(backend="threading", n_jobs=1):
            yield
    finally:
        _CLUSTER.reset(token)


def _run_pickled(job: bytes) -> Any:
    function, arguments = pickle.loads(job)
    with _local_but_for(None):
        return function(*arguments)
