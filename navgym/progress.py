"""Telling the user of a command what it is doing, once a step proves slow. A program hears only of compiling."""

import contextlib
import functools
import multiprocessing
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from navgym.numba_internals import event

FIRST_SECONDS = 2.0  # before a step is first reported
REPEAT_SECONDS = 5.0


@dataclass(eq=False)
class Activity:
    name: str
    share_done: float | None = None
    began: float = field(default_factory=time.monotonic)


_steps: list[Activity] = []  # those under way, outermost first
_reporters: list[threading.Thread] = []


@contextlib.contextmanager
def step(name: str) -> Iterator[Activity]:
    """Name work that may take seconds. It costs about a microsecond."""
    _steps.append(current := Activity(name))
    try:
        yield current
    finally:
        _steps.remove(current)


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Within this, slow steps and the compiling of kernels are reported on standard error."""
    finished = threading.Event()
    reporter = threading.Thread(target=_report, args=(finished,), daemon=True)
    reporter.start()
    _reporters.append(reporter)
    try:
        with event.install_listener("numba:compile", _Compiling()):
            yield
    finally:
        _reporters.remove(reporter)
        finished.set()
        reporter.join()


@functools.cache
def announce_compiling() -> None:
    """Once, and not where a command reports it, or in each of a program's workers."""
    if not _reporters and multiprocessing.parent_process() is None and sys.stderr is not None:
        with contextlib.suppress(OSError, ValueError):  # a closed stream
            print("navgym is compiling its kernels. That may take a minute; later runs reuse them.", file=sys.stderr)


def _report(finished: threading.Event) -> None:
    from tqdm import tqdm

    last = time.monotonic() - REPEAT_SECONDS
    while not finished.wait(FIRST_SECONDS / 10):
        steps, now = _steps.copy(), time.monotonic()
        if steps and now - steps[0].began >= FIRST_SECONDS and now - last >= REPEAT_SECONDS:
            share = "" if steps[-1].share_done is None else f"{steps[-1].share_done:.0%}, "
            with contextlib.suppress(OSError, ValueError):  # a closed stream
                tqdm.write(f"{steps[-1].name} ({share}{now - steps[0].began:.0f} s)", sys.stderr)
            last = now


class _Compiling(event.Listener):
    def __init__(self) -> None:
        self._nested: list[Activity] = []

    def on_start(self, _: Any) -> None:
        self._nested.append(Activity("Compiling kernels, which later runs reuse"))
        _steps.append(self._nested[-1])

    def on_end(self, _: Any) -> None:
        if self._nested:
            _steps.remove(self._nested.pop())
