"""Bodies, their motion and the walk fan, in pymunk and in batches."""
