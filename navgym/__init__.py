"""The world that bots learn to move in."""
