"""From what a user types to a controller with its filters."""

import dataclasses
import functools
import inspect
import os
from typing import Any

from navgym.body.drives import DRIVES
from navgym.controllers.protocol import CONTROLLERS, ObservationFunction, split_name
from navgym.errors import NavgymError
from navgym.options import build
from navgym.pipeline import Filtered, Switches, own_filters, switches_of

POLICY_FILE = "policy-file"  # a path is short for policy-file:path=PATH
TUNED = "tuned"  # NAME-tuned is short for tuned:controller=NAME
SCAN = "scan"  # it wraps the controller `policy`, and passes on all options but its own, filters too
PICKLES = (".zip", ".pt", ".pth", ".pkl", ".ckpt")
FILTER_OPTIONS = ("arrival", "lookahead", "shield", "dodge", "sight")  # the last is ScanPilot's


def names_a_file(described: Any) -> bool:
    """A registered name wins over a folder of the same name."""
    if not isinstance(described, str) or described in CONTROLLERS.entries:
        return isinstance(described, os.PathLike)
    looks_like_path = os.sep in described or "/" in described or described.lower().endswith((".safetensors", *PICKLES))
    return (looks_like_path and "=" not in described) or os.path.exists(described)


def make_controller(described: Any) -> Any:
    """A controller from its name and options, its file, a function or itself, with the filters that it should have."""
    if isinstance(described, Filtered):
        return described
    if isinstance(described, str) and not names_a_file(described):
        return with_filters(*_from_text(described))
    if names_a_file(described):
        return with_filters(_from_file(described), {})
    if hasattr(described, "act"):
        return with_filters(described, {})
    if not callable(described):
        raise NavgymError(f"{described!r} is no controller: it needs act(team), or to be a function of observations.")
    return ObservationFunction(described)


def with_filters(controller: Any, switches: Switches) -> Any:
    """The controller with these filters switched, or as it is if it has none."""
    if switches and hasattr(controller, "tuned_with"):
        controller = Filtered(controller.tuned_with(switches), switches_of(controller))
    if switches or any(own_filters(controller, drive) for drive in DRIVES):
        return Filtered(controller, switches)
    return controller


def _from_text(text: str) -> tuple[Any, Switches]:
    name, options = split_name(text)
    entry = None if options and names_a_file(name) else _find(name)
    outer = [] if name == SCAN else [key for key in FILTER_OPTIONS if key in options and not _has_option(entry, key)]
    switches = {key: options.pop(key) for key in outer}
    if entry is not None:
        return make_controller(_instance(name, entry, options)), switches
    if unknown := [key for key in options if key != "network"]:
        raise NavgymError(
            f"A policy file's only options are its filters, such as shield, and network, not {', '.join(unknown)}."
        )
    return with_filters(_from_file(name, **options), {}), switches


def _from_file(path: Any, **options: Any) -> Any:
    if os.fspath(path).lower().endswith(PICKLES):
        raise NavgymError(
            f"{path} would have to be unpickled, which can run any code. If you trust it, load it in Python "
            'and convert it: navgym_training.save_policy(model, "mine.safetensors", scenario="NAME").'
        )
    if POLICY_FILE not in CONTROLLERS.entries:
        raise NavgymError(f"{path} names a policy file or a run; import navgym_agents, which reads those.")
    return CONTROLLERS.find(POLICY_FILE)(path, **options)


def _find(name: str) -> Any:
    if name.endswith(f"-{TUNED}") and name not in CONTROLLERS.entries and TUNED in CONTROLLERS.entries:
        return functools.partial(CONTROLLERS.find(TUNED), name.removesuffix(f"-{TUNED}"))
    return CONTROLLERS.find(name)


def _has_option(entry: Any, name: str) -> bool:
    return callable(entry) and name in inspect.signature(entry).parameters


def _instance(name: str, entry: Any, options: dict[str, Any]) -> Any:
    if isinstance(entry, type) and dataclasses.is_dataclass(entry):
        return build(entry, options, name)
    is_factory = isinstance(entry, type) or not hasattr(entry, "act")
    try:
        inspect.signature(entry if is_factory else lambda: None).bind(**options)
    except TypeError as error:
        if options or isinstance(entry, type):
            raise NavgymError(f"The controller {name} cannot be made with these options: {error}.") from error
        return entry  # it wants an argument, so it is a function of observations
    return entry(**options) if is_factory else entry
