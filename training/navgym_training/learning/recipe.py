"""Recipes: all that a training run depends on, as TOML."""

import dataclasses
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from navgym.controllers import CONTROLLERS
from navgym.errors import NavgymError, require_choice, require_format, require_positive, unknown_name
from navgym.level.formats.text import read_text
from navgym.options import build, merged
from navgym.registry import IMPORT_NAME
from navgym.robot.file import PRESETS, load_robot
from navgym.scenarios.registry import build_scenario, require_heeded
from navgym.sim.options import RANDOM
from navgym.sim.rewards import weighted_terms
from navgym.sim.scenario import Scenario
from navgym_agents.policy.brake import brake_suits
from navgym_agents.policy.policy import TRAINED_FILTERS, Policy

FORMAT = 2
RECIPES = Path(__file__).parents[1] / "recipes"
KEYS = ("format", "seed", "scenario", "options", "start_from", "learner", "mix", "validation", "pretraining")
LIMITS = {"envs": 65_536, "rollout": 16_384, "levels": 100_000, "validation_cases": 100_000, "epochs": 1000}
MOST_ROLLOUT_STEPS = 2**23
# The learner's defaults that differ for a scorer, whose weights are few and learn from little.
SCORER = {
    "network": "scorer",
    "steps": 1_000_000,
    "hidden": (16, 16),
    "learning_rate": 3e-3,
    "rollout": 16,
    "batch": 1024,
}
PATH_OPTIONS = ("level", "data", "robot")
CONTROLLER_OPTIONS = ("walker_controller", "teammates")


@dataclass(frozen=True, kw_only=True)
class LearnerSettings:
    """The `[learner]` table. Change one with `--set learner.NAME=VALUE`."""

    algorithm: str = "ppo"  # or "sac"
    network: str = "mlp"  # or "scorer", which a recipe has unless it says otherwise; or module:Class
    critic: str = "observation"  # or "state": it also reads the true states of the nearest bodies
    steps: int = 3_000_000  # robot steps; 0 leaves the length to `minutes`
    minutes: float = 0.0  # if above 0, the run also ends after this long, and the schedule keeps pace
    envs: int = 512  # robots that act at once
    hidden: tuple[int, ...] = (128, 128)
    learning_rate: float = 1.5e-3  # it falls to 0 in a straight line
    gamma: float = 0.98
    batch: int = 2048
    rollout: int = 32  # ppo: steps per robot between updates
    epochs: int = 2  # ppo: passes over each rollout; sac: updates per step of all envs
    gae_lambda: float = 0.9  # ppo
    entropy: float = 0.0  # ppo: the bonus for keeping actions random; sac: its fixed temperature, or 0 to learn it
    log_std: float = -0.7  # ppo with mlp: the action noise at the start
    brake: bool = False  # shorten each step that the fan shows to be blocked, in training and in the policy
    shield: bool = False  # train with the shield, and save the policy as one that has it
    dodge: bool = False  # and with its dodge, without which the policy learns better to keep clear by itself
    lookahead: bool = False  # the same for a wheeled robot
    levels: int = 1000  # prebuilt levels, shared among the parts of the mix
    curriculum: float = 2.0  # a case that keeps failing is drawn this many times more often, besides once
    validations: int = 10
    validation_cases: int = 300  # per part
    choose_by: str = "success"  # the best checkpoint, where 10% less time is worth 0.005 of success; or "reward"

    def __post_init__(self) -> None:
        require_choice("algorithm", self.algorithm, ("ppo", "sac"))
        if not self.own_network:
            require_choice("network", self.network, ("mlp", "scorer", "module:Class"))
        require_choice("critic", self.critic, ("observation", "state"))
        if self.algorithm == "sac" and self.network != "mlp":
            raise NavgymError("sac trains the plain MLP only; use --set learner.network=mlp.")
        if self.algorithm == "sac" and self.critic == "state":
            raise NavgymError("learner.critic=state needs the algorithm ppo.")
        require_choice("choose_by", self.choose_by, ("success", "reward"))
        counts = ("envs", "batch", "rollout", "epochs", "levels", "validations", "validation_cases")
        for name in (*counts, "learning_rate"):
            require_positive(f"learner.{name}", getattr(self, name))
        for name in ("steps", "minutes", "entropy", "curriculum"):
            require_positive(f"learner.{name}", getattr(self, name), or_zero=True)
        for name, most in LIMITS.items():
            if getattr(self, name) > most:
                raise NavgymError(f"learner.{name} can be at most {most:,}, not {getattr(self, name):,}.")
        if self.envs * self.rollout > MOST_ROLLOUT_STEPS:
            raise NavgymError(f"learner.envs times learner.rollout can be at most {MOST_ROLLOUT_STEPS:,}.")
        if not (self.steps or self.minutes):
            raise NavgymError("A run needs a length: set learner.steps or learner.minutes.")
        if not (0 < self.gamma <= 1 and 0 <= self.gae_lambda <= 1 and -10 <= self.log_std <= 2):
            raise NavgymError("learner.gamma and gae_lambda must be from 0 to 1, and log_std from -10 to 2.")
        if (self.dodge or self.lookahead) and not self.shield:
            raise NavgymError("learner.dodge and learner.lookahead come with the shield; set learner.shield=true too.")
        if self.batch < 2 or self.envs * self.rollout < 2:
            raise NavgymError("learner.batch, and learner.envs times learner.rollout, must be 2 or more.")
        if not self.hidden or not all(type(width) is int and 0 < width <= 8192 for width in self.hidden):
            raise NavgymError(f"learner.hidden must list layer widths, as in [128, 128], not {list(self.hidden)}.")

    @property
    def own_network(self) -> str | None:
        """The module:Class of a user's network."""
        return self.network if IMPORT_NAME.fullmatch(self.network) else None

    @property
    def filters(self) -> tuple[str, ...]:
        return tuple(name for name in TRAINED_FILTERS if getattr(self, name))

    def share_done(self, steps: int, seconds: float) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(max(steps / self.steps if self.steps else 0.0, by_time), 1.0)


@dataclass(frozen=True, kw_only=True)
class MixPart:
    """One scenario of a `[[mix]]` or `[[validation]]` list."""

    scenario: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    share: float = 1.0  # of the envs, or of the validation score
    levels: int = 0  # replaces its share of learner.levels, or in validation learner.validation_cases
    path_progress: bool = False  # with guide=none, still reward progress along the shortest path

    def __post_init__(self) -> None:
        require_positive("share", self.share)
        require_positive("levels", self.levels, or_zero=True)
        if self.levels > LIMITS["levels"]:
            raise NavgymError(f"A part's levels can be at most {LIMITS['levels']:,}, not {self.levels:,}.")

    def make(self) -> Scenario:
        return build_scenario(self.scenario, self.options)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    mix: tuple[MixPart, ...]
    validation: tuple[MixPart, ...]
    learner: LearnerSettings
    seed: int = 0
    start_from: str = ""  # a policy to fine-tune
    pretraining: "Recipe | None" = None  # trains the policy to fine-tune

    def __post_init__(self) -> None:
        if type(self.seed) is not int or not 0 <= self.seed < 2**63:
            raise NavgymError(f"seed must be a whole number of 0 or more, not {self.seed!r}.")
        scenarios = [part.make() for part in (*self.mix, *self.validation)]
        earlier = [self.pretraining.mix[0].make()] if self.pretraining else []
        if len({(scenario.fan, scenario.drive, scenario.action_size) for scenario in scenarios + earlier}) > 1:
            raise NavgymError("All the scenarios of a recipe must share one fan and one kind of drive.")
        if self.fine_tunes and self.learner.algorithm != "ppo":
            raise NavgymError("Fine-tuning, with --from or after pretraining, needs the algorithm ppo.")
        if self.learner.brake and not brake_suits(scenarios[0].fan, scenarios[0].drive):
            raise NavgymError(
                "learner.brake needs a holonomic body and a walk fan of 8 or more rays all round, with no history; "
                "use --set learner.brake=false."
            )
        if self.learner.shield and scenarios[0].action_size != 2:
            raise NavgymError("A bot that only turns cannot have the shield; use --set learner.shield=false.")
        for part, scenario in zip((*self.mix, *self.validation), scenarios, strict=True):
            weighted_terms(scenario.reward_weights)
            if part.scenario == "barn" and part.options.get("data"):
                raise NavgymError("BARN's worlds are test cases; leave out data= to train on generated lanes.")
        if self.learner.algorithm == "sac" and any(part.make().robots > 1 for part in self.mix):
            raise NavgymError("sac trains one robot per world; use ppo for self-play.")

    @property
    def parts(self) -> tuple[MixPart, ...]:
        """All of them, those of the pretraining too."""
        return (*self.mix, *self.validation, *(self.pretraining.parts if self.pretraining else ()))

    @property
    def fine_tunes(self) -> bool:
        return bool(self.start_from or self.pretraining)

    def for_parent(self, parent: Policy) -> "Recipe":
        """Fine-tuning keeps the network of the policy that it starts from, and its brake or shield."""
        own, hidden = self.learner, tuple(len(bias) for _, bias in parent.layers[:-1])
        stages: dict[str, Any] = {"brake": own.brake or parent.brake, "shield": own.shield or parent.shield}
        network = parent.network.options().get("name", parent.network.kind.removeprefix("arc-"))
        learner = dataclasses.replace(own, network=network, hidden=hidden or own.hidden, **stages)
        return dataclasses.replace(self, learner=learner)

    def as_table(self) -> dict[str, Any]:
        table = dataclasses.asdict(self, dict_factory=lambda items: {k: v for k, v in items if v is not None})
        return {"format": FORMAT, **table}

    def as_toml(self) -> str:
        return tomli_w.dumps(self.as_table())


def load_recipe(
    source: str | Path,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    start_from: str | None = None,
) -> Recipe:
    """A recipe file, a shipped recipe, or the default one for a scenario. `settings` are the `--set` keys."""
    options = dict(settings or {})
    for key in [key for key in options if "." in key]:
        table_name, _, entry = key.partition(".")
        value = options.pop(key)
        options = merged(options, {table_name: {entry: value}})
    learner = dict(_table(options.pop("learner", {}), "learner"))
    if "history" in learner:  # it is the fan's, so that an env can have it too
        options["history"] = learner.pop("history")
    if minutes is not None:
        require_positive("minutes", minutes)
        learner |= {"minutes": minutes, "steps": 0}
    if steps is not None:
        learner["steps"] = steps
    table = _read(str(source), learner, _is_wheeled(options.get("robot")))
    with_history = _table(table.pop("with_history", {}), "with_history")
    if options.get("history", 1) != 1:
        table = _for_history(table, with_history, learner)
    if _is_wheeled(options.get("robot")) and options.get("range") == Scenario.range:  # else it passes for the default
        options.setdefault("sensor", "arcs")
    if options.get("robot", RANDOM) != RANDOM:  # a run holds its robot whole, since the file may change
        options["robot"] = load_robot(options["robot"]).as_table()
    pretraining = table.pop("pretraining", {})
    table |= {key: value for key, value in (("seed", seed), ("start_from", start_from)) if value is not None}
    if pretraining and not table.get("start_from"):
        recipe = _two_stages(pretraining | {"seed": table.get("seed", 0)}, table, learner, options)
    else:
        recipe = _resolve(merged(table, {"learner": learner}), options)
    if options:
        require_heeded(options, [(part.scenario, part.options) for part in recipe.parts])
    return recipe


def _for_history(table: dict[str, Any], changes: dict[str, Any], learner: Mapping[str, Any]) -> dict[str, Any]:
    """A critic that had to tell velocities from the fans as well would give poor advice."""
    if (table["learner"] | dict(learner)).get("algorithm", "ppo") == "ppo":
        table = merged({"learner": {"critic": "state"}}, table)
    return merged(table, changes)


def _two_stages(
    first: dict[str, Any], last: dict[str, Any], learner: dict[str, Any], options: dict[str, Any]
) -> Recipe:
    """A length given for the whole run is shared in the proportion of the stages' own."""
    own = [build(LearnerSettings, _table(stage.get("learner", {}), "learner"), "learner") for stage in (first, last)]
    lengths = [stage.steps for stage in own] if all(stage.steps for stage in own) else [stage.minutes for stage in own]
    share = lengths[0] / sum(lengths) if all(lengths) else 0.5
    whole, early, late = build(LearnerSettings, learner, "learner"), dict(learner), dict(learner)
    if learner.get("steps"):
        early["steps"] = max(round(whole.steps * share), 1)
        late["steps"] = max(whole.steps - early["steps"], 1)
    if learner.get("minutes"):
        early["minutes"], late["minutes"] = (round(whole.minutes * part, 6) for part in (share, 1 - share))
    pretraining = _resolve(merged(first, {"learner": early}), options)
    return dataclasses.replace(_resolve(merged(last, {"learner": late}), options), pretraining=pretraining)


def _is_wheeled(robot: Any) -> bool:
    return robot is not None and (robot == RANDOM or load_robot(robot).drive_kind == "wheeled")


def _read(source: str, learner: Mapping[str, Any], is_wheeled: bool) -> dict[str, Any]:
    """The recipe's table, with its network's defaults filled in. `learner` is what the user has set."""
    shipped = {path.stem: path for path in RECIPES.glob("*.toml")}
    if source.lower().endswith(".toml") or (Path(source).is_file() and Path(source).suffix):
        table = _parse(Path(source))
    elif learner.get("algorithm") == "sac":
        table = _parse(RECIPES / "obstacles-sac.toml") | {"scenario": source.removesuffix("-sac")}
    elif is_wheeled and source != "general-robot":  # the other recipes are for discs
        table = _parse(RECIPES / "barn-robot.toml") | {"scenario": source.removesuffix("-robot")}
    else:
        table = _parse(shipped[source]) if source in shipped else {"scenario": source, "format": FORMAT}
    for stage in filter(None, (table, _table(table.get("pretraining", {}), "pretraining"))):
        own = _table(stage.get("learner", {}), "learner")
        own = {"network": "mlp" if (own | dict(learner)).get("algorithm") == "sac" else "scorer"} | own
        network = learner.get("network", own["network"])
        if network != own["network"]:  # settings made for one network do not suit the other
            own = {name: value for name, value in own.items() if name not in SCORER}
        if "history" in own:
            stage["options"] = _table(stage.get("options", {}), "options") | {"history": own.pop("history")}
        stage["learner"] = (SCORER if network == "scorer" else {}) | own
    return table


def _parse(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError, NavgymError, OSError) as error:
        raise NavgymError(f"Cannot read the recipe {path}: {error}") from error
    require_format(path, table.get("format", 1), FORMAT)
    return _with_paths(upgrade(table, path.parent), lambda name: _beside(path.parent, name))


def upgrade(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The table of a recipe file in `folder`, of any format, as one of today's."""
    if table.get("format", 1) == 1:  # it means the MLP, and looks for its files in the working folder first
        for stage in filter(None, (table, _table(table.get("pretraining", {}), "pretraining"))):
            stage["learner"] = {"network": "mlp"} | _table(stage.get("learner", {}), "learner")
        table = _with_paths(table, lambda name: _in_working_folder(folder, name))
    return table | {"format": FORMAT}


def _beside(folder: Path, name: str) -> str:
    return os.path.abspath(folder / name) if os.path.exists(folder / name) else name


def _in_working_folder(folder: Path, name: str) -> str:
    is_ambiguous = os.path.exists(name) and os.path.exists(folder / name)
    return os.path.abspath(name) if is_ambiguous else name


def _with_paths(value: Any, find: Callable[[str], str], key: str = "") -> Any:
    """The recipe, with `find` applied to the name of each file in it."""
    if isinstance(value, dict):
        return {name: _with_paths(each, find, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_paths(each, find) for each in value]
    if not (isinstance(value, str) and value and key in (*PATH_OPTIONS, *CONTROLLER_OPTIONS, "start_from")):
        return value
    is_name = value in (PRESETS if key == "robot" else () if key in PATH_OPTIONS else CONTROLLERS.entries)
    return value if is_name else find(value)


def _resolve(table: dict[str, Any], settings: dict[str, Any]) -> Recipe:
    for key in table:
        if key not in KEYS:
            raise NavgymError(unknown_name("recipe key", key, KEYS))
    main = [{"scenario": table["scenario"]}] if "scenario" in table else None
    mix = table.get("mix") or main
    if not mix:
        raise NavgymError('A recipe needs scenario = "NAME", or a [[mix]] of scenarios.')
    shared = _table(table.get("options", {}), "options")

    def parts(entries: Any, name: str) -> tuple[MixPart, ...]:
        if not isinstance(entries, list):
            raise NavgymError(f"Write each part of the recipe's {name} under [[{name}]].")
        given = [build(MixPart, _table(entry, name), name) for entry in entries]
        return tuple(
            dataclasses.replace(part, options=_overridden(merged(shared, part.options), settings)) for part in given
        )

    return Recipe(
        mix=parts(mix, "mix"),
        validation=parts(table.get("validation") or main or mix, "validation"),
        learner=build(LearnerSettings, table["learner"], "learner"),
        seed=table.get("seed", 0),
        start_from=str(table.get("start_from", "")),
    )


def _overridden(options: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """What the user sets is no longer varied."""
    if isinstance(options.get("vary"), dict):
        options = options | {"vary": {name: span for name, span in options["vary"].items() if name not in settings}}
    return merged(options, settings)


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise NavgymError(f"A recipe's {name} must be a table of keys and values, not {value!r}.")
    return value
