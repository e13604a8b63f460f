"""What the trainer needs of a learning algorithm."""

from typing import Protocol

from navgym_agents.policy.networks import Network, Tensors
from navgym_agents.policy.policy import Policy


class Learner(Protocol):
    def learn(self, learning_rate: float) -> int:
        """Collect one rollout and update the weights. Returns the robot steps taken."""

    def diagnostics(self) -> dict[str, float | None]:
        """The last update's kl, entropy and value_loss; None for one that the algorithm lacks."""

    def network(self) -> Network:
        """The actor, without its noise."""

    def extras(self) -> Tensors:
        """What else fine-tuning starts from."""

    def start_from(self, policy: Policy) -> None: ...

    def state(self) -> Tensors:
        """Weights and optimiser moments, for a checkpoint."""

    def restore(self, state: Tensors) -> None: ...
