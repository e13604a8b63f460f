"""Pictures of levels and episodes."""
