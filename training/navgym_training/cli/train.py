"""navgym train"""

import argparse
from pathlib import Path
from typing import Any

from navgym.options import merged, parse_assignments
from navgym_training.learning.recipe import load_recipe
from navgym_training.learning.run_folder import RunFolder
from navgym_training.learning.training import train


def run(arguments: argparse.Namespace) -> None:
    folder = RunFolder(arguments.out or Path("runs") / Path(arguments.recipe.rpartition(":")[2]).stem)
    settings = parse_assignments(arguments.settings)
    if arguments.algorithm:
        settings = merged(settings, {"learner": {"algorithm": arguments.algorithm}})
    changes = (settings, arguments.seed, arguments.steps, arguments.minutes, arguments.start_from)
    recipe = load_recipe(arguments.recipe, *changes)
    if arguments.resume:
        recipe = folder.own_recipe(recipe, arguments.recipe, *changes)
    try:
        progress = train(recipe, folder.path, arguments.resume, device=arguments.device)
    except KeyboardInterrupt:
        saved = folder.has_checkpoint()
        print("Go on from the last checkpoint with --resume." if saved else "The run has no checkpoint yet.")
        raise
    print(f"Trained for {progress.steps:,} steps in {progress.seconds:.0f} s: {folder.policy_file}")
    beside = f"; `straight` has {_score(progress.straight)}" if progress.straight else ""
    print(f"Best validation success {_score(progress.best or {})}{beside}.")


def _score(results: dict[str, Any]) -> str:
    return f"{results['success']:.3f}" + (f" in {results['time']:.2f} s" if results["time"] else "")
