"""The files of a run. Each is replaced whole, so a kill at any moment leaves the last checkpoint."""

import csv
import dataclasses
import importlib.metadata
import io
import json
import math
import platform
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from navgym.errors import NavgymError
from navgym.files import write_atomically
from navgym_agents.policy.file import POLICY_FILE, read_tensors
from navgym_training.learning.recipe import Recipe, load_recipe

FORMAT = 2
PACKAGES = ("navgym", "numpy", "numba", "pymunk", "shapely", "gymnasium", "torch", "stable-baselines3")
DIAGNOSTICS = ("kl", "entropy", "value_loss")
COLUMNS = (
    "steps",
    "seconds",
    "learning_rate",
    "success",
    "reward",
    "validation_success",
    "validation_time",
    *DIAGNOSTICS,
)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    share_done: float = 0.0
    validations: int = 0
    best: dict[str, Any] | None = None  # the validation results of the saved policy
    straight: dict[str, Any] | None = None  # and those of heading straight for the waypoint, with the same filters
    metrics: list[dict[str, float | None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        counts_are_whole = all(type(count) is int and count >= 0 for count in (self.steps, self.validations))
        if not (counts_are_whole and 0 <= self.seconds < math.inf and 0 <= self.share_done <= 1):
            raise ValueError("its progress is impossible")
        if self.best is not None and not math.isfinite(self.best["merit"] + self.best["success"]):
            raise ValueError("its best validation is not finite")
        for row in self.metrics:
            if set(row) != set(COLUMNS) or not all(isinstance(row[name], int | float | None) for name in COLUMNS):
                raise ValueError("its metrics are not navgym's")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recipe_file, self.policy_file = path / "recipe.toml", path / POLICY_FILE
        self.checkpoint_file = path / "checkpoint.safetensors"
        self.pretraining = path / "pretraining"  # a run of its own
        self._unwritten: set[str] = set()

    def has_checkpoint(self) -> bool:
        """Whether --resume has something to go on from, in any stage."""
        return self.checkpoint_file.exists() or (
            self.pretraining.is_dir() and RunFolder(self.pretraining).has_checkpoint()
        )

    def require_unused(self) -> None:
        if self.recipe_file.exists() or self.policy_file.exists() or self.checkpoint_file.exists():
            raise NavgymError(f"{self.path} already holds a run; continue it with --resume, or choose another --out.")
        for name in ("versions.json", "metrics.csv", "learning_curve.png", self.pretraining.name):
            if (self.path / name).exists():
                raise NavgymError(f"A run would overwrite {self.path / name}; choose another --out.")

    def own_recipe(self, asked: Recipe, name: str, *changes: Any) -> Recipe:
        """The run's own recipe goes on, so its options need not be repeated. `asked` is the recipe `name`."""
        if not self.recipe_file.exists():
            return asked
        own = load_recipe(self.recipe_file, *changes)
        if not {part.scenario for part in asked.mix} & {part.scenario for part in own.mix}:
            raise NavgymError(f"The run in {self.path} trains on {own.mix[0].scenario}, not {name}.")
        for stage in filter(None, (own, own.pretraining)):
            if stage.learner.own_network not in (None, asked.learner.own_network):
                raise NavgymError(
                    f"The run in {self.path} trains {stage.learner.network}, and importing that runs its code. "
                    f"If you trust it, add --set learner.network={stage.learner.network}."
                )
        return own

    def require_same(self, recipe: Recipe) -> None:
        saved, wanted = _flat(load_recipe(self.recipe_file).as_table()), _flat(recipe.as_table())
        for key in sorted(saved.keys() | wanted.keys()):
            if saved.get(key) != wanted.get(key):
                raise NavgymError(
                    f"The run in {self.path} has {key} = {saved.get(key)}, not {wanted.get(key)}. "
                    "Resume it with its own settings, or start a new run from its policy with --from."
                )

    def begin(self, recipe: Recipe) -> None:
        versions = {name: importlib.metadata.version(name) for name in PACKAGES}
        machine = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
        if not self.recipe_file.exists():  # one that is there says the same, perhaps with the user's comments
            write_atomically(self.recipe_file, recipe.as_toml())
        self._write_report("versions.json", json.dumps({"format": FORMAT, **versions, **machine}, indent=2))

    def save_checkpoint(self, arrays: dict[str, np.ndarray], progress: Progress) -> None:
        description = json.dumps({"format": FORMAT, "progress": dataclasses.asdict(progress)})
        write_atomically(self.checkpoint_file, safetensors.numpy.save(arrays, {"navgym": description}), is_update=True)
        self.save_metrics(progress)

    def save_metrics(self, progress: Progress) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(progress.metrics)
        self._write_report("metrics.csv", table.getvalue())

    def load_checkpoint(self) -> tuple[dict[str, np.ndarray], Progress]:
        arrays, description = read_tensors(self.checkpoint_file, "checkpoint", FORMAT)
        try:
            return arrays, Progress(**upgrade(description)["progress"])
        except (KeyError, TypeError, ValueError) as error:
            raise NavgymError(f"{self.checkpoint_file} is damaged or not a navgym checkpoint: {error}.") from error

    def draw_curve(self, progress: Progress) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 3.2), layout="constrained")
        panels = {"success": ("success", "validation_success"), "mean episode reward": ("reward",)}
        for axes, (title, columns) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            for column in columns:
                rows = [row for row in progress.metrics if row.get(column) is not None]
                points = np.array([(row["steps"], row[column]) for row in rows], float).reshape(-1, 2)
                label, style = (
                    ("validation", "o-") if column.startswith("validation") else ("training, with noise", "-")
                )
                axes.plot(points[:, 0] / 1e6, points[:, 1], style, label=label, markersize=4)
            axes.set(title=title, xlabel="million steps")
            axes.grid(alpha=0.3)
            axes.legend(loc="lower right")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110)
        self._write_report("learning_curve.png", picture.getvalue())

    def _write_report(self, name: str, content: bytes | str) -> None:
        """The run can do without these files, which a spreadsheet or a viewer may be holding."""
        try:
            write_atomically(self.path / name, content, is_update=True)
        except NavgymError as error:
            if name not in self._unwritten:
                print(f"{error} Training goes on; --resume writes it again, even after the end.", file=sys.stderr)
            self._unwritten.add(name)


def upgrade(description: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's description, of any format, as one of today's."""
    progress = description["progress"]
    if description["format"] == 1:  # it has no diagnostics
        progress = progress | {"metrics": [dict.fromkeys(DIAGNOSTICS) | row for row in progress["metrics"]]}
    return {"format": FORMAT, "progress": progress}


def _flat(value: Any, name: str = "") -> dict[str, Any]:
    if not isinstance(value, dict | list | tuple):
        return {name.lstrip("."): value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for part, inner in items for key, leaf in _flat(inner, f"{name}.{part}").items()}
