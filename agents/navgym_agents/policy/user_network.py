"""A user's own torch module as a policy's network. A file holds its weights and its name, never its code."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from navgym.errors import NavgymError
from navgym.registry import Registry
from navgym.world.fan import Fan
from navgym.world.observation import observation_size

USER_NETWORKS: Registry[Any] = Registry("network")
PREFIX = "module."  # of its tensors


class WrongNetwork(NavgymError):
    """The fault is in the class or its name, not in a file."""


def make_module(name: str, inputs: int, action_size: int) -> Any:
    """A new module of the class `name`, which has been seen to map observations to actions."""
    try:
        module = USER_NETWORKS.find(name)(inputs, action_size)
        size, blank = memory_size_of(module), next(module.parameters()).new_zeros
        trial = copy.deepcopy(module)
        outputs = trial(blank(2, inputs), blank(2, size)) if size else [trial(blank(2, inputs))]
        shapes = [tuple(output.shape) for output in outputs]
    except NavgymError as error:
        raise WrongNetwork(str(error)) from error
    except (TypeError, RuntimeError, AttributeError, StopIteration) as error:
        raise WrongNetwork(
            f"{name} must be a torch module with weights, made as Class(observation_size, action_size) and called on "
            f"a batch of observations, and on its memory if it has a memory_size: {error}"
        ) from error
    if shapes != (wanted := [(2, width) for width in (action_size, size) if width]):
        raise WrongNetwork(f"For 2 observations, {name} must return the shapes {wanted}, not {shapes}.")
    return module


def memory_size_of(module: Any) -> int:
    return int(getattr(module, "memory_size", 0))


@dataclass(frozen=True, eq=False)
class UserNetwork:
    """Only the user's code imports torch, so its tensors are made by the module's own."""

    module: Any
    name: str
    action_size: int
    kind: ClassVar[str] = "user"
    layers: ClassVar[tuple[()]] = ()

    def __post_init__(self) -> None:
        self.module.eval().requires_grad_(False)

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray], fan: Fan, name: str, action_size: int) -> Self:
        module = make_module(name, observation_size(fan), action_size)
        own, saved = module.state_dict(), {key.removeprefix(PREFIX): each for key, each in tensors.items()}
        for key, tensor in own.items():
            if key not in saved or saved[key].size != tensor.numel():
                raise WrongNetwork(f"The saved weights do not fit {key} of {name}. Has the class changed?")
        module.load_state_dict({key: each.new_tensor(saved[key]).reshape(each.shape) for key, each in own.items()})
        return cls(module, name, action_size)

    def tensors(self) -> dict[str, np.ndarray]:
        return {PREFIX + key: tensor.numpy() for key, tensor in self.module.state_dict().items()}

    def options(self) -> dict[str, Any]:
        return {"name": self.name, "action_size": self.action_size}

    @property
    def memory_size(self) -> int:
        return memory_size_of(self.module)

    def __call__(self, values: np.ndarray, observation: np.ndarray, memory: np.ndarray | None = None) -> np.ndarray:
        """`memory` has a row for each observation, and is brought up to date in place. Without it, there is no past."""
        as_tensor, batch = next(self.module.parameters()).new_tensor, values.reshape(-1, values.shape[-1])
        if self.memory_size:
            memory = np.zeros((len(batch), self.memory_size), np.float32) if memory is None else memory
            actions, later = self.module(as_tensor(batch), as_tensor(memory))
            memory[:] = later.numpy()
        else:
            actions = self.module(as_tensor(batch))
        return actions.numpy().clip(-1, 1).reshape(*values.shape[:-1], self.action_size)
