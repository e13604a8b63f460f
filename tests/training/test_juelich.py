import pytest
import shapely

from navgym_training import juelich

TABLE = "\ufeff# ours\r\nrun\tentrance_m\tcorridor_m\texit_m\tpersons\tdensity_per_m2\tspeed_m_s\r\n"


def test_the_corridor_has_the_runs_widths():
    level = juelich.corridor_level(juelich.Experiment("a", 0.7, 1.8, 1.2, 50, 0, 0))
    widths = [level.walkable.intersection(shapely.LineString([(-9, y), (9, y)])).length for y in (8.1, 0, -4.1)]
    assert widths == pytest.approx([0.7, 1.8, 1.2])


def test_a_few_people_walk_at_about_their_free_speed(tmp_path, capsys):
    (tmp_path / "runs.tsv").write_text(TABLE + "few\t0.6\t1.8\t1.8\t8\t0.5\t1.45\r\n", "utf-8")
    assert juelich.main([str(tmp_path / "runs.tsv"), "--seeds", "1", "--out", str(tmp_path / "plot.png")]) == 0
    assert abs(float(capsys.readouterr().out.split()[-1])) < 0.2
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("row", ["", "a\t0.3\t1.8\t1.8\t8\t1\t1", "a\twide"])
def test_a_bad_table_is_refused(tmp_path, capsys, row):
    (tmp_path / "runs.tsv").write_text(TABLE + row, "utf-8")
    assert juelich.main([str(tmp_path / "runs.tsv")]) == 2
    assert "runs.tsv must" in capsys.readouterr().err


@pytest.mark.parametrize("row", [5, 7])
def test_rows_that_were_not_fitted(shared_data, row):
    run = juelich.read_runs(shared_data / "pedestrians/juelich/speed_by_density.tsv")[row - 1]
    assert juelich.simulate(run, juelich.FITTED)[1] == pytest.approx(run.speed, abs=0.2)
