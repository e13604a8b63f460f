"""The policy file."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from navgym.body.drives import DRIVES
from navgym.errors import NavgymError, require_choice, require_format
from navgym.files import letter_case_hint, note_input, write_atomically
from navgym.world.fan import Fan
from navgym.world.observation import observation_size
from navgym_agents.policy.brake import brake_suits
from navgym_agents.policy.networks import NETWORKS
from navgym_agents.policy.policy import TRAINED_FILTERS, Policy
from navgym_agents.policy.user_network import UserNetwork, WrongNetwork

FORMAT = 3
POLICY_FILE = "policy.safetensors"  # its name in a run folder
RUN_FILES = ("recipe.toml", "metrics.csv", "versions.json", "checkpoint.safetensors", "learning_curve.png")


def write_policy(policy: Policy, path: str | os.PathLike[str]) -> None:
    description = {
        "format": FORMAT,
        "network": policy.network.kind,
        "network_options": policy.network.options(),
        "filters": policy.filters,
        "fan": dataclasses.asdict(policy.fan),
        "body": policy.body,
        "normalisation": {"mean": policy.mean.tolist(), "scale": policy.scale.tolist()},
        **policy.about,
    }
    tensors = {name: np.ascontiguousarray(each) for name, each in (policy.extras | policy.network.tensors()).items()}
    write_atomically(path, safetensors.numpy.save(tensors, {"navgym": json.dumps(description)}))


def read_tensors(path: Path, what: str, newest_format: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays in one of navgym's safetensors files, and its JSON description."""
    note_input(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {})["navgym"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        number = description["format"]
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, RecursionError) as error:
        raise NavgymError(f"{path} is truncated, damaged or not a navgym {what}: {error}.") from error
    except KeyError:
        raise NavgymError(f"{path} is a safetensors file, but not a navgym {what}.") from None
    require_format(path, number, newest_format)
    return tensors, description


def read_policy(source: str | os.PathLike[str], own_network: str | None = None) -> Policy:
    """The policy in a file or a run folder. A user's network is imported only from `own_network`, its module:Class."""
    path = Path(source) / POLICY_FILE if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise NavgymError(
            f"There is no policy at {path}; name a policy file, or a run that has reached a checkpoint."
            + letter_case_hint(path)
        )
    for name in RUN_FILES if Path(source).is_dir() else ():
        note_input(path.with_name(name))
    tensors, about = read_tensors(path, "policy", FORMAT)
    try:
        about = upgrade(about)
        del about["format"]
        normalisation, fan, body = about.pop("normalisation"), Fan(**about.pop("fan")), about.pop("body")
        mean, scale = (np.array(normalisation[key], np.float32) for key in ("mean", "scale"))
        if not (mean.shape == scale.shape == (observation_size(fan),) and (scale > 0).all()):
            raise ValueError("its normalisation does not fit its fan")
        require_choice("network", kind := about.pop("network"), NETWORKS)
        options = _as_named(about.pop("network_options"), kind, own_network, source)
        network = NETWORKS[kind].from_tensors(tensors, fan, **options)
        filters = tuple(about.pop("filters"))
        extras = {name: tensor for name, tensor in tensors.items() if name not in network.tensors()}
        policy = Policy(network, mean, scale, fan, body, about, extras, name=str(source), filters=filters)
        _check_sound(policy)
    except WrongNetwork:
        raise
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise NavgymError(f"{path} is damaged or not a navgym policy: {error}.") from error
    return policy


def _as_named(options: dict[str, Any], kind: str, own_network: str | None, source: object) -> dict[str, Any]:
    if kind != UserNetwork.kind:
        if own_network is not None:
            raise WrongNetwork(f"{source} has one of navgym's own networks; leave out network={own_network}.")
        return options
    if own_network is None:
        raise WrongNetwork(
            f"{source} holds the weights of {options['name']!r}, and importing that runs its code. "
            f"If you trust it, name it too, as in {source}:network=module:Class."
        )
    return options | {"name": own_network}


def upgrade(description: dict[str, Any]) -> dict[str, Any]:
    """A policy file's description, of any format, as one of today's."""
    description = dict(description)
    if description["format"] <= 2:  # format 1 holds a ReLU MLP, and both have a flag for each filter
        description = {"network": "mlp", "network_options": {}} | description
        flags = {name: description.pop(name, False) for name in TRAINED_FILTERS}
        if not all(isinstance(flag, bool) for flag in flags.values()):
            raise ValueError("its brake and its shield must be true or false")
        description["filters"] = [name for name in TRAINED_FILTERS if flags[name]]
    return description | {"format": FORMAT}


def _check_sound(policy: Policy) -> None:
    if not all(np.isfinite(array).all() for array in (policy.mean, policy.scale, *policy.network.tensors().values())):
        raise ValueError("it holds NaN or infinite numbers")
    if policy.action_size not in (1, 2) or policy.drive not in DRIVES:
        raise ValueError("its drive or its number of actions is unknown")
    if not set(policy.filters) <= set(TRAINED_FILTERS):
        raise ValueError("one of its filters is unknown")
    if policy.shield and policy.action_size != 2:
        raise ValueError("its shield does not fit its actions")
    if policy.network.options().get("drive", policy.drive) != policy.drive:
        raise ValueError("its network is for another drive")
    if policy.brake and not brake_suits(policy.fan, policy.drive):
        raise ValueError("its brake does not fit its fan or drive")
