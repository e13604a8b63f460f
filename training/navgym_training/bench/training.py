"""Training speed against stable-baselines3's defaults, its memory, and the time to a good policy."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from navgym_training.bench.measure import Figure

GOOD_SUCCESS, GOOD_TIME = 0.99, 10.55  # SARL's time on circle-crossing
QUICK = ("circle-crossing-quick",)
PLAIN_MLP = """format = 2
scenario = "circle-crossing"
options.rewards.collision = -3.0
learner = { network = "mlp", steps = 1_000_000, levels = 500, validations = 4, validation_cases = 2000 }
"""
# The command, in a process that then prints its peak memory.
MEASURED_COMMAND = """
from navgym_training.bench.measure import peak_gigabytes
from navgym_training.cli import main
status = main()
print(peak_gigabytes() or "nan")
raise SystemExit(status)
"""


def measure(data: Path | None) -> list[Figure]:
    from navgym_training.learning.sb3.stock import stock_ppo_rate

    _train(("circle-crossing", "--steps", "1", "--set", "learner.levels=8"))  # compiles kernels
    rows, _, memory = _train(("obstacles", "--steps", "1000000", "--set", "learner.validations=1"))
    first, last = rows[0], rows[-1]
    ours = (float(last["steps"]) - float(first["steps"])) / (float(last["seconds"]) - float(first["seconds"]))
    stock = stock_ppo_rate()
    with tempfile.TemporaryDirectory() as folder:
        (recipe := Path(folder) / "mlp.toml").write_text(PLAIN_MLP)
        plain, warm = _seconds_to_good_policy((str(recipe),)), _seconds_to_good_policy(QUICK)
        cold = _seconds_to_good_policy(QUICK, {"NUMBA_CACHE_DIR": str(Path(folder) / "kernels")})
    return [
        Figure("training on obstacles", ours, "steps/s", note="after the levels are built"),
        Figure("stable-baselines3's default PPO on the single env", stock, "steps/s"),
        Figure("training against that", ours / stock, "x", at_least=30),
        Figure("peak memory of training", memory, "GB", at_most=1.5),
        Figure("command start to a good circle-crossing policy", warm, "s"),
        Figure("the same with the plain MLP's recipe", plain, "s"),
        Figure("the first over the second", warm / plain, "x", at_most=0.5),
        Figure("what an empty kernel cache adds", cold - warm, "s"),
        Figure("that over the MLP's time", (cold - warm) / plain, "x", at_most=0.82),
    ]


def _train(arguments: tuple[str, ...], environment: dict[str, str] | None = None) -> tuple[list[dict], float, float]:
    """A run's metrics, the seconds that the command took, and its peak memory in GB."""
    with tempfile.TemporaryDirectory() as folder:
        command, began = (
            [sys.executable, "-c", MEASURED_COMMAND, "train", *arguments, "--out", folder],
            time.perf_counter(),
        )
        child = subprocess.run(command, env=os.environ | (environment or {}), capture_output=True, text=True)
        seconds = time.perf_counter() - began
        if child.returncode:
            raise ChildProcessError(f"navgym train {' '.join(arguments)} failed: {child.stderr.strip()[-300:]}")
        with (Path(folder) / "metrics.csv").open() as file:
            return list(csv.DictReader(file)), seconds, float(child.stdout.split()[-1])


def _seconds_to_good_policy(recipe: tuple[str, ...], environment: dict[str, str] | None = None) -> float:
    """Until the first checkpoint with validation success >= 0.99 in <= 10.55 s; start-up and exit count in full."""
    rows, seconds, _ = _train(recipe, environment)
    for row in rows:
        if float(row["validation_success"] or 0) >= GOOD_SUCCESS and float(row["validation_time"]) <= GOOD_TIME:
            return seconds - (float(rows[-1]["seconds"]) - float(row["seconds"]))
    return float("inf")
