"""Teammates that decide together: how they come to rest, who has right of way, and the joint shield."""
