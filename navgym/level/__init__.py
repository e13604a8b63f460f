"""Levels: their geometry, generators and file formats."""
