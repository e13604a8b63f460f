"""An ordinary slip is read, or its refusal names the cause."""

import pytest

import navgym
from navgym.level.formats.tracks import read_tracks
from navgym_training.learning.recipe import load_recipe

LIMITS = "max_speed = 1\nmax_turn_rate = 1\n"
CORNERS = "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"
ROWS = "0.4,1,1.75,2.0\n0.8,1,2.25,2.0\n"


def test_a_footprint_in_quotes_as_nav2_has_it_is_read(tmp_path):
    (tmp_path / "robot.toml").write_text(f'{LIMITS}footprint = "{CORNERS}"')
    assert navgym.load_robot(tmp_path / "robot.toml").footprint == ((0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2))


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (navgym.load_robot, f'{LIMITS}radius = "0.3"', "leave out the quotes"),
        (navgym.load_robot, f'{LIMITS}footprint = [["0.3", "0.2"], ["0", "1"], ["1", "0"]]', "leave out the quotes"),
        (navgym.load_robot, f'format = "1"\n{LIMITS}radius = 0.3', "without quotes"),
        (load_recipe, 'format = "2"\nscenario = "rooms"', "without quotes"),
        (load_recipe, 'scenario = "rooms"\nlearner.steps = "100"', "leave out the quotes"),
        (read_tracks, f"time,id,x,y\n0.0,1,1.25,\n{ROWS}", "Line 2 has an empty value"),
        (read_tracks, f"time,id,x,y\n0.0,1,,\n{ROWS}", "Line 2 has an empty value"),
        (read_tracks, f"time,id,x,y\n{ROWS},1,2.5,2.0\n", "Line 4 has an empty value"),
    ],
)
def test_a_refusal_names_the_slip(read, text, words, tmp_path):
    path = tmp_path / ("people.csv" if read is read_tracks else "file.toml")
    path.write_text(text)
    with pytest.raises(navgym.NavgymError, match=words):
        read(path)
