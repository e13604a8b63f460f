import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("test", "fails"),
    [
        ('def test(): pytest.skip("node is not on PATH")', True),
        ('pytest.importorskip("no_such_oracle")', True),
        ("def test(shared_data): pass", False),
    ],
)
def test_in_ci_a_test_may_skip_only_for_want_of_data(test, fails, tmp_path):
    (folder := tmp_path / "project" / "tests").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    (folder / "test_it.py").write_text(f"import pytest\n{test}\n")
    strict = os.environ | {"NAVGYM_NO_SKIPS": "1"}
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, env=strict, capture_output=True, text=True)
    assert ("may not skip" in done.stdout, done.returncode != 0) == (fails, fails)
