"""The learning loop: schedule, validation, checkpoints and the progress bar."""

import math
import sys
import time
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from navgym.controllers.observation import STRIDE
from navgym.envs.pool import CasePool
from navgym.errors import NavgymError
from navgym_agents.policy import Policy
from navgym_training.learning import algorithms
from navgym_training.learning.arena import Arena
from navgym_training.learning.run_folder import Progress, RunFolder
from navgym_training.learning.stable_env import StableEnv
from navgym_training.learning.validation import validate
from navgym_training.recipe import Recipe

CHECKPOINT_SECONDS = 10.0
METRIC_ROWS = 200
FINE_TUNING_RATE = 0.2  # of the recipe's learning rate
# Fixed, not running, statistics: observations are ratios with known ranges, and a policy stays a pure function.
FAN_MEAN, FAN_SCALE, OWN_SCALE = 0.7, 0.3, 0.4
OWN_MEAN = (0.7, 0.0, 0.7, 0.7, 0.5, 0.0, 0.5, 0.0, 0.17, 1.0, 0.7)
STRIDE_SCALE = 0.08  # it spans far less than the other features


class Trainer(BaseCallback):
    def __init__(
        self,
        recipe: Recipe,
        folder: RunFolder,
        arena: Arena,
        validation: list[CasePool],
        progress: Progress,
        began: float,
    ) -> None:
        super().__init__()
        self.recipe, self.folder, self.arena, self.validation, self.progress = (
            recipe,
            folder,
            arena,
            validation,
            progress,
        )
        self._began, self._saved = began - progress.seconds, time.perf_counter()
        self._finished, self._logged = False, len(progress.metrics)

    def prepare(self, device: str, parent: Policy | None, checkpoint: dict[str, np.ndarray] | None) -> None:
        if checkpoint is not None:
            mean, scale = checkpoint["mean"], checkpoint["scale"]
        else:
            mean, scale = (parent.mean, parent.scale) if parent else self._normalisation()
        self.env = StableEnv(self.arena, mean, scale, self.recipe.learner.brake)
        seed = int(np.random.SeedSequence([self.recipe.seed, self.progress.steps]).generate_state(1)[0])
        self.model = algorithms.make_model(self.recipe.learner, self.env, self._learning_rate, seed, device)
        if checkpoint is not None:
            algorithms.restore_model(self.model, checkpoint)
            for number, stage in enumerate(self.arena.stages):
                stage.failure[:] = checkpoint[f"failure.{number}"]
        elif parent is not None:
            algorithms.start_from(self.model, parent)
        self._steps_before = self.progress.steps

    def run(self, quiet: bool) -> None:
        # purge_step hides whatever a killed run logged after its last checkpoint.
        self._board = SummaryWriter(str(self.folder.path / "tensorboard"), purge_step=self.progress.steps + 1)
        layout = "{percentage:3.0f}% |{bar}| {elapsed}<{remaining} {desc}"
        start, pause = self.progress.share_done, 0.2 if sys.stderr.isatty() else 10.0
        self._bar = tqdm(total=1.0, initial=start, bar_format=layout, disable=quiet, mininterval=pause, miniters=0)
        try:
            if self.recipe.fine_tunes and not self.progress.steps:
                self._validate()  # fine-tuning never returns a worse policy than it was given
            self.model.learn(2**62, callback=self, log_interval=None)  # type: ignore[arg-type]
        finally:
            self._bar.close()
            self._board.close()

    def _learning_rate(self, _: float) -> float:
        first = self.recipe.learner.learning_rate * (FINE_TUNING_RATE if self.recipe.fine_tunes else 1.0)
        return first * max(1 - self.progress.share_done, 0.0)

    def _on_step(self) -> bool:
        return not self._finished

    def _on_rollout_start(self) -> None:
        """The weights have just been updated."""
        learner, progress = self.recipe.learner, self.progress
        if not self.model.num_timesteps:
            return
        before, progress.steps = progress.share_done, self._steps_before + self.model.num_timesteps
        progress.seconds = time.perf_counter() - self._began
        by_steps = progress.steps / learner.steps if learner.steps else 0.0
        by_time = progress.seconds / (60 * learner.minutes) if learner.minutes else 0.0
        progress.share_done = min(max(by_steps, by_time), 1.0)
        self._finished = progress.share_done == 1
        # Validations crowd towards the end, where the best checkpoint is likely to be.
        due = math.floor(progress.share_done**1.5 * learner.validations)
        validating = due > progress.validations or self._finished
        if validating or int(progress.share_done * METRIC_ROWS) > int(before * METRIC_ROWS):
            self._record(self._validate() if validating else {})
            progress.validations = due
        if validating or time.perf_counter() - self._saved > CHECKPOINT_SECONDS:
            self._checkpoint()
        self._bar.update(progress.share_done - self._bar.n)

    def _validate(self) -> dict[str, Any]:
        policy = self._policy()
        results = validate(policy, self.recipe, self.validation)
        if self.progress.best is None or results["merit"] >= self.progress.best["merit"]:
            self.progress.best = results
            self._save(policy)
        return results

    def _save(self, policy: Policy) -> None:
        recipe, progress = self.recipe, self.progress
        policy.about = {
            "recipe": recipe.as_table(),
            "seed": recipe.seed,
            "steps": progress.steps,
            "validation": progress.best,
        }
        policy.save(self.folder.policy_file)

    def _record(self, validation: dict[str, Any]) -> None:
        progress, env = self.progress, self.env
        row = {
            "steps": progress.steps,
            "seconds": round(progress.seconds, 2),
            "learning_rate": self._learning_rate(0),
            "success": float(np.mean(env.successes)) if env.successes else None,
            "reward": float(np.mean(env.returns)) if env.returns else None,
            "validation_success": validation.get("success"),
            "validation_time": validation.get("time"),
        }
        progress.metrics.append(row)
        best = f", best validation {progress.best['success']:.3f}" if progress.best else ""
        self._bar.set_description_str(
            f"{progress.steps:,} steps, success {row['success'] or 0:.3f}{best}", refresh=False
        )

    def _checkpoint(self) -> None:
        arrays = algorithms.model_state(self.model) | {"mean": self.env.mean, "scale": self.env.scale}
        arrays |= {f"failure.{number}": stage.failure for number, stage in enumerate(self.arena.stages)}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise NavgymError("Training diverged; lower learner.learning_rate, or check the reward terms for NaN.")
        if self.progress.best is None:  # so that a run stopped before its first validation has a policy too
            self._save(self._policy())
        self.folder.save_checkpoint(arrays, self.progress)
        for row in self.progress.metrics[self._logged :]:
            for name, value in row.items():
                if value is not None and name != "steps":
                    self._board.add_scalar(name, value, row["steps"])
        self._saved, self._logged = time.perf_counter(), len(self.progress.metrics)

    def _policy(self) -> Policy:
        scenario = self.arena.scenario
        body = {name: getattr(scenario, name) for name in ("drive", "radius", "speed", "turn_rate", "dt")}
        body["acceleration"] = None if math.isinf(scenario.acceleration) else scenario.acceleration
        layers, critic = algorithms.actor_layers(self.model), algorithms.critic_arrays(self.model)
        return Policy(layers, self.env.mean, self.env.scale, scenario.fan, body, extras=critic, brake=self.env.brake)

    def _normalisation(self) -> tuple[np.ndarray, np.ndarray]:
        fan = self.arena.scenario.fan
        readings = fan.channels * fan.rays
        mean = np.array([FAN_MEAN] * readings + list(OWN_MEAN), np.float32)
        scale = np.array([FAN_SCALE] * readings + [OWN_SCALE] * len(OWN_MEAN), np.float32)
        scale[STRIDE] = STRIDE_SCALE
        return mean, scale
