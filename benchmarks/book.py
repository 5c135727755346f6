"""The whole book from nothing, at the paper's sizes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from benchmarks.harness import Row, once, process_peak


def build(folder: str, peaks: list[float]) -> None:
    """Build the book. Each second, note every kernel's peak memory, with its workers'."""
    command = [sys.executable, "-m", "bookbuild", "-o", folder]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for child in process.children(recursive=True):
                with suppress(psutil.Error, OSError):  # it has just ended
                    if "ipykernel" in " ".join(child.cmdline()):
                        family = [child, *child.children(recursive=True)]
                        peaks.append(sum(process_peak(each.pid) for each in family))
            time.sleep(1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        peaks: list[float] = []
        whole = once(lambda: build(folder, peaks))
        yield Row("Building the book", whole, "Four minutes", 240, 1)
        yield Row("The most memory of any notebook", max(peaks), "The budget", 2000, 1, "MB")
        again = once(lambda: build(folder, []))
        yield Row("Building it again, with nothing to rerun", again, "The first build", whole)
