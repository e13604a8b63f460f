"""Roadmaps, retrieval agents and life-like crowd behaviour."""
