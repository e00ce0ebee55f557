"""Time and peak memory of one job, beside its peer's."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

Work = Callable[[], Any]


class Case(NamedTuple):
    name: str
    ours: Work
    peer_name: str = ""
    peer: Work | None = None
    peer_share: float = 1.0
    """The share of the job that `peer` does, where the whole would take it minutes."""


def seconds(work: Work) -> float:
    """The best of up to five runs; fewer once they have taken a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(work: Work) -> float:
    """The peak of what Python and NumPy allocate. A peer's own C buffers are not seen."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def report(case: Case) -> str:
    memory, own = megabytes(case.ours), seconds(case.ours)  # the first run also warms up
    ratio = f"{seconds(case.peer) / case.peer_share / own:,.2f}" if case.peer else ""
    return f"| {case.name} | {1e3 * own:,.1f} | {memory:,.0f} | {case.peer_name} | {ratio} |"
