"""Training, evaluation and the `navgym` command."""
