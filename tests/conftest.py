import os
from pathlib import Path

import pytest

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
NO_DATA = "the real maps and reference answers (../shared/data) are absent"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real maps and reference answers, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_strict((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_strict((yield))


def failed_if_strict(report):
    """.ci/run installs every tool, so there a test may skip only for want of the data."""
    is_strict = os.environ.get("NAVGYM_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail")
    if is_strict and NO_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"With NAVGYM_NO_SKIPS, this may not skip: {report.longrepr}"
    return report
