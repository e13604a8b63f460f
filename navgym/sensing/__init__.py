"""What a bot knows of the world, as a Team that any controller can decide for."""
