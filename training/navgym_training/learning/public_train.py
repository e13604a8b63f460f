"""`navgym train` as a Python call."""

import os
from pathlib import Path
from typing import Any

from navgym.errors import NavgymError
from navgym.files import guarding_inputs
from navgym_agents.loading import load_controller, policy_file
from navgym_training.learning import training
from navgym_training.learning.recipe import load_recipe
from navgym_training.learning.run_folder import RunFolder


def train(
    recipe: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    start_from: str | os.PathLike[str] | None = None,
    resume: bool = False,
    device: str = "cpu",
    quiet: bool = False,
    **settings: Any,
) -> Any:
    """Train on a scenario or from a recipe into the run folder `out`, and return the best policy as a controller.

    Further keywords are what `--set` takes: scenario options, and tables such as `learner={"envs": 256}`.
    """
    if not isinstance(recipe, str | os.PathLike):
        raise NavgymError(f"train takes the name of a scenario or a recipe, or a recipe's path, not {recipe!r}.")
    name = os.fspath(recipe)
    folder = RunFolder(Path("runs") / Path(name.rpartition(":")[2]).stem if out is None else Path(out))
    changes = (settings, seed, steps, minutes, None if start_from is None else os.fspath(start_from))
    with guarding_inputs():
        chosen = load_recipe(name, *changes)
        if resume:
            chosen = folder.own_recipe(chosen, name, *changes)
        training.train(chosen, folder.path, resume, quiet, device)
    return load_controller(policy_file(folder.policy_file, chosen.learner.own_network))
