"""The `navgym` command."""

import argparse
import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from navgym_training.cli import arguments

COMMANDS = {
    "train": "train a policy on a scenario or from a recipe",
    "eval": "score controllers on the same test cases",
    "play": "watch controllers side by side, in a window or a GIF",
    "map": "summarise a level file, and draw its navmesh and a path",
    "drive": "replay a ROS bag's scans through ScanPilot, and diagnose them",
    "ros": "drive a robot as a ROS 2 node",
    "export": "write a policy as one file: JavaScript, C, a playground page or ONNX",
    "record": "save a controller's episodes as a Minari dataset",
    "sweep": "train and score over seeds and a grid of settings",
    "bench": "measure speed and memory against their goals",
    "list": "show the scenarios, controllers, observations, reward terms and recipes",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """The parser, with the arguments of the chosen command alone."""
    parser = argparse.ArgumentParser(prog="navgym", description="Teach bots to move, and check how well they do.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            getattr(arguments, f"add_{name}")(command)
    return parser


@contextlib.contextmanager
def _tidying_up_when_terminated() -> Iterator[None]:
    """By default SIGTERM, as from `kill` or a cluster's scheduler, ends Python before it has removed its drafts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else [*words]
    parsed = build_parser(words[0] if words else None).parse_args(words)
    # The matrices are small: numpy's spinning threads would only take cores from the kernels and from torch.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # else Python spends a second on collecting torch and numba as it exits
    if words[0] == "train":
        gc.set_threshold(20_000)  # it makes modules and levels that last, which frequent collections would only revisit
    try:
        from navgym.errors import NavgymError
        from navgym.files import guarding_inputs
        from navgym.progress import showing_progress

        try:
            with _tidying_up_when_terminated(), guarding_inputs(), showing_progress():
                importlib.import_module(f"{__name__}.{words[0]}").run(parsed)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (NavgymError, OSError) as error:
            print(f"navgym: {error}", file=sys.stderr)
            return 2
    except KeyboardInterrupt:
        print("navgym: interrupted.", file=sys.stderr)
        return 130
    return 0
