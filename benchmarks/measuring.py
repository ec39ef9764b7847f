"""What the benchmarks share: CPU clocks and Markdown tables."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time of one call."""
    start = time.process_time()
    work()
    return time.process_time() - start


def timed(work: Callable[[], object], repeats: int) -> float:
    """The mean CPU seconds of a call, after a first one that loads the code."""
    work()
    return sum(cpu_seconds(work) for _ in range(repeats)) / repeats


def command_seconds(*command: object) -> float:
    """The CPU time of a whole process. Windows does not tell it, so there it is the time passed."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stderr.decode(errors='replace')}")
    after = os.times()
    spent = after.children_user + after.children_system
    return spent - before.children_user - before.children_system or time.perf_counter() - start


def print_peaks(work: Callable[[int], object]) -> None:
    """Print a table of the most that is allocated at once, by the number of samples."""
    work(10)
    print_header("samples", "peak (MB)")
    for samples in (1000, 30_000, 1_000_000):
        tracemalloc.start()
        work(samples)
        print_row(f"{samples:,}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}")
        tracemalloc.stop()


def print_row(*cells: object) -> None:
    """Print a line of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*headings: str) -> None:
    """Print the first two lines of a table."""
    print_row(*headings)
    print("|---" * len(headings) + "|")
