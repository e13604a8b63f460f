"""Noticing that a bot has stalled."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length

PROGRESS = np.dtype(
    [
        ("least", "f8"),  # the way left at the last progress
        ("stalled", "f8"),  # seconds since then
        ("anchor", "c16"),  # the place of the last progress, for `watch_place`
    ]
)
NEW_TRIP = np.array((np.inf, 0.0, 0j), PROGRESS)


class ProgressChecker(NamedTuple):
    distance: float  # that counts as progress
    patience: float  # seconds without progress after which the bot has stalled


@lean_kernel
def restart(progress: np.record, remaining: float) -> None:
    progress.least = remaining
    progress.stalled = 0.0


@lean_kernel
def watch_way(checker: ProgressChecker, progress: np.record, remaining: float, elapsed: float) -> bool:
    """Whether the bot has stalled, where progress is that the way left gets shorter than it has been."""
    progress.stalled += elapsed
    if remaining < progress.least - checker.distance:
        restart(progress, remaining)
    return progress.stalled > checker.patience


@lean_kernel
def restart_at(progress: np.record, place: complex) -> None:
    progress.anchor = place
    restart(progress, 0.0)


@lean_kernel
def watch_place(checker: ProgressChecker, progress: np.record, place: complex, elapsed: float) -> bool:
    """The same, where progress is to get away in any direction. A waypoint that flickers cannot pass for that."""
    has_stalled = watch_way(checker, progress, -length(place - progress.anchor), elapsed)
    if progress.least < 0:
        restart_at(progress, place)
    return has_stalled
