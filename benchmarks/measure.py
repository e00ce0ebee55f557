"""The time and peak resident memory of one job beside its peer's, each in a new process."""

import multiprocessing
import re
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

Work = Callable[[], Any]
HEADER = "| Job | ms | Peak MB | Peer | Its ms | Its MB | Times faster |\n" + "|---" * 7 + "|"
_MOST_RUNS = 7
_FEWEST_RUNS = 2  # the first may also compile kernels
_ENOUGH_SECONDS = 3.0


class Race(NamedTuple):
    ours: Work
    peer_name: str = ""
    peer: Work | None = None
    peer_share: float = 1.0
    """The share of the job that `peer` does, where the whole would take it minutes."""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    """Of the whole process, or of its largest child: libraries and inputs included."""
    peer_name: str
    peer_share: float


def seconds(work: Work) -> float:
    """The best of a few runs."""
    times: list[float] = []
    while len(times) < _MOST_RUNS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if len(times) >= _FEWEST_RUNS and sum(times) > _ENOUGH_SECONDS:
            break
    return min(times)


def _run(set_up: Callable[[], Race], side: str) -> Cost:
    warnings.simplefilter("ignore")
    race = set_up()
    Path("/proc/self/clear_refs").write_text("5")  # Linux then forgets the peak of the set-up
    best = seconds(getattr(race, side))
    own = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    kilobytes = max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    return Cost(best, kilobytes / 1000, race.peer_name, race.peer_share)


def _run_in_new_process(set_up: Callable[[], Race], side: str) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, set_up, side).result()


def report(name: str, set_up: Callable[[], Race]) -> str:
    """One row under `HEADER`."""
    ours = _run_in_new_process(set_up, "ours")
    row = f"| {name} | {1e3 * ours.seconds:,.1f} | {ours.peak_megabytes:,.0f} |"
    if not ours.peer_name:
        return row + " | | | |"
    peer = _run_in_new_process(set_up, "peer")
    peer_seconds = peer.seconds / peer.peer_share
    note = "" if peer.peer_share == 1 else f", extrapolated from {peer.peer_share:.1%} of the rows"
    return (
        f"{row} {peer.peer_name}{note} | {1e3 * peer_seconds:,.1f} | {peer.peak_megabytes:,.0f} "
        f"| {peer_seconds / ours.seconds:,.2f} |"
    )
