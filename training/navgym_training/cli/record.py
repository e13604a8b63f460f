"""navgym record: save a controller's episodes as a Minari dataset."""

import argparse

from navgym.options import parse_assignments
from navgym_training.export.dataset import Demonstration, record_dataset


def run(arguments: argparse.Namespace) -> None:
    options = parse_assignments(arguments.settings)
    recording = Demonstration(arguments.scenario, options, arguments.controller, arguments.episodes, arguments.seed)
    saved = record_dataset(recording, arguments.dataset, arguments.out)
    print(f"Recorded {recording.episodes:,} episodes and {saved.steps:,} steps, with success {saved.success:.3f}.")
    print(f"Wrote {saved.folder}. Load it with minari.load_dataset({saved.dataset_id!r})", end="")
    print(f", with MINARI_DATASETS_PATH set to {arguments.out}." if arguments.out else ".")
