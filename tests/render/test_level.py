import numpy as np
import pytest
from shapely import box

from navgym.errors import NavgymError
from navgym.level.level import Level, Region
from navgym.render.level import FLOOR, LAVA, WALL, Viewport, draw_level

VIEW = Viewport((0, 0, 10, 5), 400)


def colours(level, *points, view=VIEW):
    image = draw_level(level, view)
    return [image.getpixel(tuple(view.to_pixels(point).astype(int).tolist())) for point in points]


def with_region(*arguments, **keys):
    return Level(box(0, 0, 10, 5), [Region(*arguments, **keys)])


def test_a_view_keeps_proportions_with_y_up():
    view = Viewport((-2, 1, 2, 9), 200)
    assert (view.width, view.height, view.scale) == (100, 200, 25)
    assert view.to_pixels([(-2, 9), (2, 1)]).tolist() == [[0, 0], [100, 200]]
    with pytest.raises(NavgymError, match="left < right"):
        Viewport((0, 0, 0, 1), 100)


def test_no_level_is_a_plain_floor():
    assert draw_level(None, VIEW).getcolors() == [(400 * 200, FLOOR)]


def test_walls_islands_pillars_and_lava_are_where_the_level_has_them():
    ground = (box(0, 0, 9, 5) - box(1, 2, 4, 4.5)) | box(2, 3, 3, 4)
    level = Level(ground, [Region("hazard", box(5, 0, 6, 1))], [(7, 4, 0.5)])
    assert colours(level, (9.5, 1), (1.5, 3), (7, 4), (2.5, 3.5), (7, 1), (5.5, 0.5)) == [WALL] * 3 + [FLOOR] * 2 + [
        LAVA
    ]


def test_slopes_take_the_colour_of_a_floor_at_their_height():
    def floor(height):
        return colours(with_region("floor", box(0, 0, 10, 5), height), (5, 2))[0]

    slope = {"start": (2, 0, 0), "end": (6, 0, 2)}
    stairs = colours(with_region("stairs", box(0, 0, 10, 5), steps=4, **slope), (1, 2), (2.2, 2), (2.8, 2), (8, 2))
    assert stairs == [FLOOR, floor(0.5), floor(0.5), floor(2)] and len(set(stairs)) == 3
    ramp = colours(with_region("ramp", box(0, 0, 10, 5), **slope), (1, 2), (4, 2), (8, 2))
    assert np.allclose(ramp, [FLOOR, floor(1), floor(2)], atol=1)


def test_water_is_blue_and_ceilings_are_striped():
    ((red, _, blue),) = colours(with_region("water", box(1, 1, 4, 4)), (2, 2))
    assert blue > red + 50
    across = colours(with_region("ceiling", box(1, 1, 9, 4), 1.0), *[(x, 2) for x in np.arange(2, 3, 0.025)])
    assert np.ptp(np.array(across)[:, 1]) > 50


def test_a_close_view_of_a_vast_level():
    level = Level(box(0, 0, 5e6, 5e6), [Region("hazard", box(0, 0, 9, 9))], [(20, 20, 1)])
    view = Viewport((5e6 - 5, 100, 5e6 + 5, 105), 100)
    assert colours(level, (5e6 - 1, 102), (5e6 + 1, 102), view=view) == [FLOOR, WALL]
