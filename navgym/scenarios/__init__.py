"""Kinds of episode: one file each, and the registry that names them."""
