"""Finding a controller from what a user types."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

from navgym.controllers import register_controller
from navgym.errors import NavgymError
from navgym.loading import POLICY_FILE, make_controller
from navgym.pipeline import bare, switches_of
from navgym_agents.policy.file import read_policy
from navgym_agents.policy.policy import Policy
from navgym_agents.policy.runner import PolicyRunner

SHIPPED = Path(__file__).parent / "policies"


def load_controller(source: Any) -> Any:
    """A controller from a run folder, a policy file, or a name with options such as "orca:margin=0.2".

    A learned controller can be called on one observation or a batch. A name wins over a folder of the same name;
    write ./name for the folder.
    """
    return make_controller(PolicyRunner(source) if isinstance(source, Policy) else source)


def load_learned(source: Any) -> Policy:
    """The policy, with its shield switched as in "general:shield=false"."""
    loaded = load_controller(source)
    controller, switches = bare(loaded), switches_of(loaded)
    if not isinstance(controller, PolicyRunner):
        raise NavgymError(f"{source} is not a learned policy; name a run folder, a policy file or `general`.")
    return controller.policy.with_shield(switches["shield"] is not False) if "shield" in switches else controller.policy


def policy_file(path: str | Path, network: str | None = None) -> PolicyRunner:
    """The policy in a file or a run folder. The path alone names it too."""
    return PolicyRunner(read_policy(os.path.expanduser(path), network))


def general() -> PolicyRunner:
    """The pretrained policy for a holonomic body."""
    return PolicyRunner(_shipped("general"))


def general_diffdrive() -> PolicyRunner:
    """The pretrained policy for a differential drive."""
    return PolicyRunner(_shipped("general-diffdrive"))


def general_robot() -> PolicyRunner:
    """The pretrained policy for any differential or car-like Robot."""
    return PolicyRunner(_shipped("general-robot"))


@functools.cache
def _shipped(name: str) -> Policy:
    return dataclasses.replace(read_policy(SHIPPED / f"{name}.safetensors"), name=name)


register_controller(POLICY_FILE, policy_file)
register_controller("general", general)
register_controller("general-diffdrive", general_diffdrive)
register_controller("general-robot", general_robot)
