"""A recurrent network of your own. It sees only where people are, so it must remember how they move.

python recurrent.py [STEPS]
"""

import sys

import torch

from navgym_training import evaluate, export_onnx, train


class Gru(torch.nn.Module):
    memory_size = 64

    def __init__(self, observation_size: int, action_size: int) -> None:
        super().__init__()
        self.encoder = torch.nn.Sequential(torch.nn.Linear(observation_size, 128), torch.nn.ReLU())
        self.cell = torch.nn.GRUCell(128, self.memory_size)
        self.head = torch.nn.Linear(128 + self.memory_size, action_size)

    def forward(self, observation: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        seen = self.encoder(observation)
        memory = self.cell(seen, memory)
        return self.head(torch.cat([seen, memory], dim=1)), memory


if __name__ == "__main__":
    steps = int(float(sys.argv[1])) if len(sys.argv) > 1 else 3_000_000
    learner = {"network": "recurrent:Gru", "critic": "state"}
    train("circle-crossing", "runs/gru", steps=steps, resume=True, sensor="still", learner=learner)

    policy = "runs/gru:network=recurrent:Gru"  # a file alone never makes navgym import anything
    print(evaluate("circle-crossing", [policy, "straight"]))
    export_onnx(policy, "gru.onnx")
