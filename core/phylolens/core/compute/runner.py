"""Where a long job runs: on this machine's threads, or on a Dask cluster.

    with runner(scheduler) as run:
        totals = list(run(partial(score, model), batches))

Results come in the items' order, so a job's answer never depends on who did which part.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from ..errors import InputError, quoted
from .threads import Item, Result, in_order, on_threads

ANSWER_SECONDS = 20  # for the scheduler to answer
WORKER_SECONDS = 20  # and then for its first worker


class Runner(Protocol):
    """A lazy `map`. Only a few items are taken ahead, and dropping the iterator ends the job.

    For a cluster, `work`, items and results must pickle. An item should be 50 ms of work or more.
    """

    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]: ...


@contextmanager
def runner(scheduler: str | None = None) -> Iterator[Runner]:
    """Threads, or the Dask scheduler at this address. The work of a lost worker is done again."""
    if not scheduler:
        yield on_threads
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'phylolens[cluster]'") from None
    try:
        client = Client(scheduler, timeout=ANSWER_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {quoted(scheduler)}") from None

    def on_cluster(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        ahead = 4 * max(sum(client.nthreads().values()), 1)
        return in_order(lambda item: client.submit(work, item, pure=False), items, ahead)

    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {quoted(scheduler)} has no workers") from None
        yield on_cluster
