"""Where jobs run: in this process, on this machine's cores, or on a Dask cluster."""

import contextlib
from collections.abc import Iterator

from navgym.compiled import core_count
from navgym_training.workers.local import LocalWorkers, Workers

__all__ = ["Workers", "open_workers"]


@contextlib.contextmanager
def open_workers(count: int | None = None, cluster: str | None = None) -> Iterator[Workers]:
    """`count` local processes, by default one per core, or the cluster whose scheduler is at that address."""
    if cluster is None:
        workers: Workers = LocalWorkers(count or core_count(), eager=count is not None)
    else:
        from navgym_training.workers.cluster import ClusterWorkers

        workers = ClusterWorkers(cluster)
    try:
        yield workers
    finally:
        workers.close()
