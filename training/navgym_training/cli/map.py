"""Summarise a level file, and draw it with its navigation mesh and a path."""

import argparse
import io
from collections import Counter

import shapely
from PIL import Image, ImageDraw
from shapely import Geometry

from navgym.errors import NavgymError, require_positive
from navgym.files import guarding_inputs, require_writable, write_atomically
from navgym.level.formats import load_level
from navgym.level.level import Level, polygons_of
from navgym.navmesh import NavMesh, Path
from navgym.navmesh.parts import main_parts
from navgym.options import parse_assignments
from navgym.progress import step
from navgym.render.level import OVERSAMPLING, Viewport, draw_level

MAX_SIZE = 4000
MARGIN = 0.02  # of the picture's longer side
MESH_FILL, MESH_LINE, PATH, START, GOAL = (52, 168, 148, 46), (24, 128, 118, 120), "#d6266e", "#1e9e4a", "#2458d8"


@guarding_inputs()
def run(arguments: argparse.Namespace) -> None:
    _check(arguments)
    level = load_level(arguments.file, **parse_assignments(arguments.settings))
    _print_level(level)
    mesh = NavMesh(level, arguments.radius)
    _print_mesh(mesh)
    path = None
    try:
        if arguments.start:
            path = mesh.path(arguments.start, arguments.goal, method=arguments.method, smooth=arguments.smooth)
            _print_path(path)
    finally:  # when there is no path, the picture shows why
        if arguments.out:
            content = io.BytesIO()
            with step("Drawing the picture"):
                _picture(mesh, path, arguments).save(content, "PNG")
            write_atomically(arguments.out, content.getvalue())
            _print_row("picture", arguments.out)


def _check(arguments: argparse.Namespace) -> None:
    require_positive("--radius", arguments.radius, or_zero=True)
    if (arguments.start is None) != (arguments.goal is None):
        raise NavgymError("A path needs both --from X,Y and --to X,Y.")
    if arguments.out and not arguments.out.lower().endswith(".png"):
        raise NavgymError(f"--out must name a .png file, not {arguments.out}.")
    require_writable([arguments.out])
    if arguments.size > MAX_SIZE:
        raise NavgymError(f"--size can be at most {MAX_SIZE}, not {arguments.size}.")


def _print_row(heading: str, text: str) -> None:
    print(f"{heading:<9} {text}")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _square_metres(area: Geometry) -> str:
    return f"{shapely.area(area):,.2f} square metres"


def _print_level(level: Level) -> None:
    left, bottom, right, top = (round(value, 3) + 0.0 for value in level.bounds.bounds)
    parts = _counted(len(polygons_of(level.walkable)), "part")
    _print_row("level", level.name)
    _print_row("extent", f"x {left:.12g} to {right:.12g}, y {bottom:.12g} to {top:.12g} m")
    _print_row("walkable", f"{_square_metres(level.walkable)} in {parts}")
    if kinds := Counter(region.kind for region in level.regions):
        _print_row("regions", ", ".join(f"{number} {kind}" for kind, number in kinds.items()))
    if len(level.pillars):
        _print_row("pillars", f"{len(level.pillars):,}")
    for note in level.notes:
        _print_row("note", note)


def _print_mesh(mesh: NavMesh) -> None:
    if not mesh.cells:
        _print_row("navmesh", f"empty: no place has room for radius {mesh.radius:g} m. Check the scale and --radius.")
        return
    cells = _counted(len(mesh.cells), "cell")
    _print_row("navmesh", f"{cells} over {_square_metres(mesh.area)}, for radius {mesh.radius:g} m")
    if len(parts := main_parts(mesh)) > 1:
        for part in parts:
            _print_row("part", str(part))


def _print_path(path: Path) -> None:
    _print_row("path", f"{path.length:,.3f} m through {_counted(len(path.points), 'point')}")
    for end, moved, (x, y) in (("start", path.start_moved, path.points[0]), ("goal", path.goal_moved, path.points[-1])):
        if moved:
            _print_row("note", f"The {end} was too near a wall, and was moved to ({x:.3f}, {y:.3f}).")


def _picture(mesh: NavMesh, path: Path | None, arguments: argparse.Namespace) -> Image.Image:
    left, bottom, right, top = mesh.level.bounds.bounds
    margin = MARGIN * max(right - left, top - bottom)
    view = Viewport((left - margin, bottom - margin, right + margin, top + margin), arguments.size)
    overlay = Image.new("RGBA", (view.width * OVERSAMPLING, view.height * OVERSAMPLING))
    pen = ImageDraw.Draw(overlay)
    for cell in mesh.cells:
        pen.polygon((view.to_pixels(cell) * OVERSAMPLING).ravel().tolist(), MESH_FILL, MESH_LINE)
    if path is not None:
        pen.line((view.to_pixels(path.points) * OVERSAMPLING).ravel().tolist(), PATH, 3 * OVERSAMPLING, "curve")
    if arguments.start:
        _mark(pen, view, arguments.start, START)
        _mark(pen, view, arguments.goal, GOAL)
    return Image.alpha_composite(draw_level(mesh.level, view).convert("RGBA"), overlay.reduce(OVERSAMPLING)).convert(
        "RGB"
    )


def _mark(pen: ImageDraw.ImageDraw, view: Viewport, place: tuple[float, float], colour: str) -> None:
    left, bottom, right, top = view.bounds
    if left <= place[0] <= right and bottom <= place[1] <= top:
        (x, y), radius = view.to_pixels(place) * OVERSAMPLING, 7 * OVERSAMPLING
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour, "white", 2 * OVERSAMPLING)
