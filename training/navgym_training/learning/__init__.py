"""The parts of a training run. Only `networks`, `algorithms` and `stable_env` import torch."""
