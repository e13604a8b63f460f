"""The grid A*, its follower, and the checkers of progress and of the goal."""
