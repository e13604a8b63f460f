from navgym_training.bench import paths


def test_without_the_data_a_generated_map_stands_in_and_the_figures_say_so(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "GENERATED_SHAPE", (60, 80))
    monkeypatch.setattr(paths, "GENERATED_QUERIES", 20)
    figures = paths.measure(tmp_path)
    assert all(figure.value > 0 and "generated map" in figure.note for figure in figures)
    assert {(figure.at_least, figure.at_most) for figure in figures} >= {(None, 5), (30, None)}
