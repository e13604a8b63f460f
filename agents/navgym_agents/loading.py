"""Finding a controller from what a user types."""

from pathlib import Path
from typing import Any

from navgym.controllers import make_controller, register_controller
from navgym.controllers.protocol import FILE_READERS
from navgym.errors import NavgymError
from navgym_agents.policy import Policy, load_policy

SHIPPED = Path(__file__).parent / "policies"


def load_controller(source: Any) -> Any:
    """A controller from a run folder, a policy file, or a name with options such as "orca:margin=0.2".

    A learned controller can be called on one observation or a batch. A name wins over a folder of the same name;
    write ./name for the folder.
    """
    return make_controller(source)


def load_learned(source: Any) -> Policy:
    controller = load_controller(source)
    if not isinstance(controller, Policy):
        raise NavgymError(f"{source} is not a learned policy; name a run folder, a policy file or `general`.")
    return controller


def general() -> Policy:
    """The pretrained policy for a holonomic body."""
    return _shipped("general")


def general_diffdrive() -> Policy:
    """The pretrained policy for a differential drive."""
    return _shipped("general-diffdrive")


def _shipped(name: str) -> Policy:
    policy = load_policy(SHIPPED / f"{name}.safetensors")
    policy.name = name
    return policy


FILE_READERS.add("policy", load_policy)
register_controller("general", general)
register_controller("general-diffdrive", general_diffdrive)
