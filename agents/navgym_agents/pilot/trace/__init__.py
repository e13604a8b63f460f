"""Walking a 3D level through a game engine's own queries. export/js and export/c hold ports of these files."""
