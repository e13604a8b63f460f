"""The learning loop: schedule, validation, checkpoints and the progress bar."""

import contextlib
import dataclasses
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from navgym.errors import NavgymError
from navgym.sim.pool import CasePool
from navgym_agents.policy.file import write_policy
from navgym_agents.policy.networks import Tensors
from navgym_agents.policy.policy import Policy
from navgym_training.learning.normalisation import normalisation
from navgym_training.learning.recipe import Recipe
from navgym_training.learning.run_folder import Progress, RunFolder
from navgym_training.learning.sb3.learners import make_learner
from navgym_training.learning.sb3.vec_env import Sb3VecEnv
from navgym_training.learning.validation import validate
from navgym_training.learning.vec_env import MixedVecEnv

CHECKPOINT_SECONDS = 10.0
METRIC_ROWS = 200
FINE_TUNING_RATE = 0.2  # of the recipe's learning rate


class Trainer:
    def __init__(
        self, recipe: Recipe, folder: RunFolder, mix: MixedVecEnv, validation: list[CasePool], progress: Progress
    ) -> None:
        self.recipe, self.folder, self.mix = recipe, folder, mix
        self.validation, self.progress = validation, progress
        self._logged = len(progress.metrics)

    def prepare(self, device: str, parent: Policy | None, checkpoint: Tensors | None) -> None:
        self.recipe = self.recipe.for_parent(parent) if parent else self.recipe
        self.mix.use_filters(self.recipe.learner.filters)
        if checkpoint is not None:
            mean, scale = checkpoint["mean"], checkpoint["scale"]
        else:
            mean, scale = (parent.mean, parent.scale) if parent else normalisation(self.mix.scenario.fan)
        self.env = Sb3VecEnv(self.mix, mean, scale, self.recipe.learner)
        seed = int(np.random.SeedSequence([self.recipe.seed, self.progress.steps]).generate_state(1)[0])
        self.learner = make_learner(self.recipe.learner, self.env, seed, device)
        if checkpoint is not None:
            self.learner.restore(checkpoint)
            for number, part in enumerate(self.mix.parts):
                part.failure[:] = checkpoint[f"failure.{number}"]
        elif parent is not None:
            self.learner.start_from(parent)

    def run(self, began: float, quiet: bool) -> None:
        """Learn until the recipe's steps or minutes are spent. `began` is when this sitting started."""
        settings, progress = self.recipe.learner, self.progress
        began, saved = began - progress.seconds, time.perf_counter()
        # purge_step hides whatever a killed run logged after its last checkpoint.
        board = SummaryWriter(str(self.folder.path / "tensorboard"), purge_step=progress.steps + 1)
        layout, pause = "{percentage:3.0f}% |{bar}| {elapsed}<{remaining} {desc}", 0.2 if sys.stderr.isatty() else 10.0
        bar = tqdm(
            total=1, initial=progress.share_done, bar_format=layout, disable=quiet, mininterval=pause, miniters=0
        )
        with contextlib.ExitStack() as closing, bar:
            closing.callback(_quietly, board.close)
            if self.recipe.fine_tunes and not progress.steps:
                self._validate()  # fine-tuning never returns a worse policy than it was given
            while progress.share_done < 1:
                progress.steps += self.learner.learn(self._learning_rate())
                progress.seconds = time.perf_counter() - began
                before, progress.share_done = progress.share_done, settings.share_done(progress.steps, progress.seconds)

                # Validations crowd towards the end, where the best checkpoint is likely to be.
                due = math.floor(progress.share_done**1.5 * settings.validations)
                validating, progress.validations = due > progress.validations, due
                if validating or int(progress.share_done * METRIC_ROWS) > int(before * METRIC_ROWS):
                    bar.set_description_str(self._record(self._validate() if validating else {}), refresh=False)
                if progress.share_done >= 1:
                    progress.straight = validate(f"straight:shield={settings.shield}", self.recipe, self.validation)
                if validating or time.perf_counter() - saved > CHECKPOINT_SECONDS:
                    self._checkpoint(board)
                    saved = time.perf_counter()
                bar.update(progress.share_done - bar.n)

    def _learning_rate(self) -> float:
        first = self.recipe.learner.learning_rate * (FINE_TUNING_RATE if self.recipe.fine_tunes else 1.0)
        return first * (1 - self.progress.share_done)

    def _validate(self) -> dict[str, Any]:
        policy = self._policy()
        results = validate(policy, self.recipe, self.validation)
        if self.progress.best is None or results["merit"] >= self.progress.best["merit"]:
            self.progress.best = results
            self._save(policy)
        return results

    def _save(self, policy: Policy) -> None:
        recipe, progress = self.recipe, self.progress
        about = {"recipe": recipe.as_table(), "seed": recipe.seed, "steps": progress.steps, "validation": progress.best}
        write_policy(dataclasses.replace(policy, about=about), self.folder.policy_file)

    def _record(self, validation: dict[str, Any]) -> str:
        """Add a row of metrics, and return it in words."""
        progress, env = self.progress, self.env
        row = {
            "steps": progress.steps,
            "seconds": round(progress.seconds, 2),
            "learning_rate": self._learning_rate(),
            "success": float(np.mean(env.successes)) if env.successes else None,
            "reward": float(np.mean(env.returns)) if env.returns else None,
            "validation_success": validation.get("success"),
            "validation_time": validation.get("time"),
            **self.learner.diagnostics(),
        }
        progress.metrics.append(row)
        best = f", best validation {progress.best['success']:.3f}" if progress.best else ""
        return f"{progress.steps:,} steps, success {row['success'] or 0:.3f}{best}"

    def _checkpoint(self, board: SummaryWriter) -> None:
        arrays = self.learner.state() | {"mean": self.env.mean, "scale": self.env.scale}
        arrays |= {f"failure.{number}": part.failure for number, part in enumerate(self.mix.parts)}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise NavgymError("Training diverged; lower learner.learning_rate, or check the reward terms for NaN.")
        if self.progress.best is None:  # so that a run stopped before its first validation has a policy too
            self._save(self._policy())
        self.folder.save_checkpoint(arrays, self.progress)
        for row in self.progress.metrics[self._logged :]:
            for name, value in row.items():
                if value is not None and name != "steps":
                    _quietly(board.add_scalar, name, value, row["steps"])
        self._logged = len(self.progress.metrics)

    def _policy(self) -> Policy:
        scenario = self.mix.scenario
        body = {name: getattr(scenario, name) for name in ("drive", "radius", "speed", "turn_rate", "dt")}
        body["acceleration"] = None if math.isinf(scenario.acceleration) else scenario.acceleration
        network, extras = self.learner.network(), self.learner.extras()
        filters = self.recipe.learner.filters
        return Policy(network, self.env.mean, self.env.scale, scenario.fan, body, extras=extras, filters=filters)


def _quietly(write: Callable[..., object], *arguments: object) -> None:
    """The checkpoint holds the metrics too, so a log that cannot be written is no reason to stop."""
    with contextlib.suppress(OSError):
        write(*arguments)
