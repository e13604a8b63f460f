"""Controllers, and the pilot that runs them in your own game."""
