"""Many agents that avoid each other and the walls: a neighbour grid and the velocity-obstacle solvers."""
