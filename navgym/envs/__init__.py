"""Episodes: the simulation, its rewards, and its Gymnasium and PettingZoo fronts."""
