"""One job in a process and a folder of its own.

A cluster's worker has many threads and outlives a run, while torch's random numbers and a user's modules are
global to a process.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import navgym
from navgym.errors import NavgymError
from navgym_training.workers.local import ONE_THREAD, exit_after

JOB_FILE, OUTCOME_FILE, LOG_FILE = "job.pickle", "outcome.pickle", "job.log"
LOG_TAIL = 2000  # characters
POLLING_SECONDS = 0.2


def run_isolated(job: bytes, files: bytes, version: str) -> bytes:
    """The pickled result of a pickled job that runs among the files, or the pickled error that refused it."""
    if version != navgym.__version__:
        return pickle.dumps(NavgymError(f"A worker has navgym {navgym.__version__}, not {version}; install the same."))
    with tempfile.TemporaryDirectory(prefix="navgym-") as name:
        folder = Path(name)
        for path, content in (pickle.loads(files) | {JOB_FILE: job}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        command, environment = [sys.executable, "-P", "-m", __name__, str(os.getpid())], os.environ | ONE_THREAD
        with (
            (folder / LOG_FILE).open("wb") as log,
            subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            ) as child,
        ):
            status = child.wait()
        if status == 0:
            return (folder / OUTCOME_FILE).read_bytes()
        said = (folder / LOG_FILE).read_text(errors="replace")[-LOG_TAIL:].strip()
        return pickle.dumps(NavgymError(f"A job on the cluster ended with status {status}. {said}"))


def _wait_for_end(process_id: int) -> None:
    """By polling, since on Windows a thread that waits on standard input blocks the import of compiled modules."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(process_id)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLLING_SECONDS)


def _main() -> None:
    exit_after(lambda: _wait_for_end(int(sys.argv[1])))
    sys.path.append(os.getcwd())  # last, so that what is installed here wins over what was sent
    try:
        outcome = pickle.loads(Path(JOB_FILE).read_bytes())()
    except NavgymError as error:
        outcome = error
    Path(OUTCOME_FILE).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _main()
