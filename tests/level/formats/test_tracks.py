import numpy as np
import pytest

from navgym.errors import LevelError
from navgym.level.formats.tracks import read_tracks
from tests.level.formats.samples import TRACKS

ROWS = [line.split() for line in TRACKS.splitlines()]
EXPECTED = np.full((6, 3, 2), np.nan)
EXPECTED[[0, 1, 1, 2, 5], [0, 0, 1, 1, 2]] = [(0.5, 1.5), (1, 1.5), (-3, 2.25), (-3.5, 2.25), (0, 0)]


@pytest.mark.parametrize(
    "text",
    [
        TRACKS,
        "\ufeffframe,id,x,y\r\n" + TRACKS.replace("\t", ",").replace("\n", "\r\n"),
        "Hotel lobby\n\n# frame ped x y\n" + TRACKS.replace("\t", "   "),
        TRACKS.replace("\t", ";").replace(".", ","),
        TRACKS.replace(".", ","),
        "ID\ty (m)\tx (m)\tFrame\n" + "".join(f"{i}\t{y}\t{x}\t{frame}\n" for frame, i, x, y in reversed(ROWS)),
        "".join(f" {int(frame) * 0.6 + 780:e} {i} {x} 0 {y} 1 0 1\n" for frame, i, x, y in ROWS),
    ],
)
def test_every_layout_gives_the_same_tracks(write, text):
    tracks = read_tracks(write("a.txt", text))
    assert tracks.interval == 0.4 and np.array_equal(tracks.positions, EXPECTED, equal_nan=True)


def test_people_on_another_phase_go_to_the_nearest_sample(write):
    positions = read_tracks(write("a.txt", "0 1 0 0\n6 1 1 0\n17 2 5 5\n23 2 6 5\n35 2 8 5\n29 3 0 0\n")).positions
    assert np.array_equal(positions[:, 1, 0], [np.nan] * 3 + [5, 6, np.nan, 8], equal_nan=True)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("10 1 9 9", "Person 1 has two positions"),
        ("60 9 1", "Line 6"),
        ("60 9 nan 1", "line 6"),
        ("1e9 9 0 0", "limit"),
    ],
)
def test_bad_rows_are_refused(write, extra, cause):
    with pytest.raises(LevelError, match=cause):
        read_tracks(write("a.txt", TRACKS + extra))


@pytest.mark.parametrize(("name", "y"), [("biwi_hotel", 3), ("crowds_zara01", 3), ("eth_original_obsmat", 4)])
def test_real_recordings_keep_every_row_and_a_walking_pace(shared_data, name, y):
    path = shared_data / "pedestrians" / "eth_ucy" / f"{name}.txt"
    rows, tracks = np.loadtxt(path), read_tracks(path)
    assert np.isfinite(tracks.positions).sum() == 2 * len(rows)
    assert np.nansum(tracks.positions, axis=(0, 1)) == pytest.approx(rows[:, [2, y]].sum(axis=0))
    assert 1 < np.nanmedian(np.linalg.norm(np.diff(tracks.positions, axis=0), axis=2)) / tracks.interval < 1.6
