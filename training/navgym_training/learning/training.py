"""Training a policy from a recipe into a run folder."""

import os
import sys
import time
from pathlib import Path

from navgym.errors import NavgymError
from navgym.files import claiming
from navgym.progress import step
from navgym.world.observation import observation_size
from navgym_agents.loading import load_learned
from navgym_agents.policy.file import read_policy
from navgym_agents.policy.policy import Policy
from navgym_agents.policy.user_network import make_module
from navgym_training.learning.pools import training_pools, validation_pools
from navgym_training.learning.recipe import Recipe
from navgym_training.learning.run_folder import Progress, RunFolder
from navgym_training.learning.vec_env import MixedVecEnv
from navgym_training.workers import open_workers


def train(
    recipe: Recipe, out: str | os.PathLike[str], resume: bool = False, quiet: bool = False, device: str = "cpu"
) -> Progress:
    """Train, leaving the best policy by validation in `out`. With `resume`, go on from the last checkpoint."""
    with claiming(Path(out), "training"):
        return _train(recipe, RunFolder(Path(out)), resume, quiet, device)


def _train(recipe: Recipe, folder: RunFolder, resume: bool, quiet: bool, device: str) -> Progress:
    began, checkpoint, progress = time.perf_counter(), None, Progress()

    def say(text: str) -> None:
        if not quiet:
            print(text, file=sys.stderr)

    if resume and folder.recipe_file.exists():
        folder.require_same(recipe)
    else:
        folder.require_unused()
    if resume and folder.checkpoint_file.exists():
        checkpoint, progress = folder.load_checkpoint()
    elif resume and not folder.has_checkpoint():
        say(f"{folder.path} has no checkpoint yet; starting from the beginning.")
    if progress.share_done >= 1:
        say(f"The run in {folder.path} is already complete.")
        folder.save_metrics(progress)
        folder.draw_curve(progress)
        return progress
    if device != "cpu":
        from navgym_training.learning.sb3.learners import check_device

        check_device(device)
    if recipe.pretraining:
        folder.begin(recipe)
        done = train(recipe.pretraining, folder.pretraining, folder.pretraining.exists(), quiet, device)
        say(f"Pretrained for {done.steps:,} steps in {done.seconds:.0f} s.")
        began = time.perf_counter()
    source = folder.pretraining if recipe.pretraining else recipe.start_from
    if source and checkpoint is not None:
        source = folder.policy_file  # it has the same network and filters, and the first parent may be gone
    if recipe.learner.own_network:
        scenario = recipe.mix[0].make()
        make_module(recipe.learner.own_network, observation_size(scenario.fan), scenario.action_size)
    parent = _parent(recipe, source)

    say("Building levels. The first run also compiles kernels.")
    with open_workers() as workers, step("Building levels"):
        pools, validation = training_pools(recipe, workers), validation_pools(recipe, workers)
    mix = MixedVecEnv(recipe, pools, progress.steps)
    with step("Loading torch"):
        from navgym_training.learning.trainer import Trainer  # torch takes seconds, so errors come first

    trainer = Trainer(recipe, folder, mix, validation, progress)
    try:
        trainer.prepare(device, parent, checkpoint)
    except (KeyError, RuntimeError, ValueError) as error:
        if checkpoint is None:
            raise
        raise NavgymError(f"{folder.checkpoint_file} does not fit the run's recipe: {error}") from error
    folder.begin(recipe)
    trainer.run(began, quiet)
    folder.draw_curve(progress)
    return progress


def _parent(recipe: Recipe, source: str | Path) -> Policy | None:
    if not source:
        return None
    own_network, scenario = recipe.learner.own_network, recipe.mix[0].make()
    parent = read_policy(source, own_network) if own_network else load_learned(source)
    parent.check_fits(scenario.fan, scenario.drive, scenario.action_size)
    return parent
