"""What every benchmark reports, and how it times."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One measured number, with the goal it is held to, if any."""

    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        too_high = self.at_most is not None and not self.value <= self.at_most
        return not (too_low or too_high)


def calls_per_second(work: Callable[[], object], seconds: float = 1.0, rounds: int = 3) -> float:
    """The best rate of several rounds, after one call that warms caches and compiles kernels."""
    work()
    best = 0.0
    for _ in range(rounds):
        calls, began = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds / rounds:
            work()
            calls += 1
        best = max(best, calls / elapsed)
    return best
