#!/usr/bin/env python3
"""Times the drop-in BLAS against the local one: single calls, numpy's A @ B, and HPL.

It uses the daemon that answers, or else a private one. Every result is checked.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
HPCC_SAMPLE_SIZE = 100


def with_dropin(options: argparse.Namespace) -> list[str]:
    return [options.dgemmctl, "run", "--", "env", "DGEMMD_OFFLOAD=auto"]


def time_calls(options: argparse.Namespace) -> None:
    """Single calls, with a daemon"""
    subprocess.run([*with_dropin(options), options.overhead, str(options.largest)], check=True)


def time_calls_alone(options: argparse.Namespace) -> None:
    """Single calls, with no daemon"""
    with tempfile.TemporaryDirectory() as empty:
        absent = [f"DGEMMD_SOCKET={empty}/socket", "DGEMMD_STRICT=0"]
        largest = str(max(8, options.largest // 4))
        subprocess.run([*with_dropin(options), *absent, options.overhead, largest], check=True)


def time_numpy(options: argparse.Namespace) -> None:
    """numpy's A @ B, in GFLOP/s"""
    print(f"{'size':>6} {'call':>7} {'local':>9} {'drop-in':>9} {'speed-up':>9}")
    for size in options.numpy_sizes:
        command = [options.python, str(HERE / "matmul.py"), str(size)]
        local, dropin = (
            [2e-9 * size**3 / float(word) for word in subprocess.check_output(run).split()]
            for run in (command, [*with_dropin(options), *command])
        )
        for i, call in enumerate(("first", "median")):
            ratio = dropin[i] / local[i]
            print(f"{size:6} {call:>7} {local[i]:9.1f} {dropin[i]:9.1f} {ratio:9.2f}")


def hpcc_input(size: int, block: int, ranks: int) -> str:
    rows = max(p for p in range(1, math.isqrt(ranks) + 1) if ranks % p == 0)
    problem = [1, size, 1, block, 0, 1, rows, ranks // rows, 16.0]
    # Right-looking recursive panels, a modified ring, a lookahead of 1 and mixed swapping.
    method = [1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8]
    lines = ["HPL", "input", "HPL.out", 8, *problem, *method, "PTRANS", 0, 0, 0, 0]
    return "".join(f"{line}\n" for line in lines)


def run_hpl(options: argparse.Namespace, prefix: list[str], block: int) -> float:
    """HPL's rate in GFLOP/s.

    hpcc sizes its other tests from its input as it starts, and they would take many minutes. It
    reads the input again for HPL, which comes last, so the real size goes in only in between.
    """
    threads = max(1, len(os.sched_getaffinity(0)) // options.ranks)
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    mpirun += ["-x", f"OPENBLAS_NUM_THREADS={threads}", "-np", str(options.ranks), options.hpcc]
    with tempfile.TemporaryDirectory() as folder:
        given, report = Path(folder, "hpccinf.txt"), Path(folder, "hpccoutf.txt")
        given.write_text(hpcc_input(HPCC_SAMPLE_SIZE, 16, options.ranks))
        report.touch()
        with subprocess.Popen([*prefix, *mpirun], cwd=folder) as hpcc:
            while hpcc.poll() is None and "Begin of" not in report.read_text():
                time.sleep(0.001)
            given.write_text(hpcc_input(options.hpl_size, block, options.ranks))
        text = report.read_text()
    result = rf"^W\w+ +{options.hpl_size} +{block} .* (\S+)\n-+\n.*PASSED$"
    found = re.search(result, text, re.MULTILINE)
    if hpcc.returncode != 0 or not found:
        sys.exit(f"HPL did not pass at N = {options.hpl_size}:\n{text[-4000:]}")
    return float(found[1])


def time_hpl(options: argparse.Namespace) -> None:
    """HPL, in GFLOP/s"""
    print(f"N = {options.hpl_size}, {options.ranks} ranks")
    print(f"{'NB':>6} {'local':>9} {'drop-in':>9} {'speed-up':>9}")
    for block in options.hpl_blocks:
        local = run_hpl(options, [], block)
        dropin = run_hpl(options, with_dropin(options), block)
        print(f"{block:6} {local:9.1f} {dropin:9.1f} {dropin / local:9.2f}")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "calls": time_calls,
    "alone": time_calls_alone,
    "numpy": time_numpy,
    "hpl": time_hpl,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return int(text)


def program(text: str) -> str:
    """A path that still holds in another working folder, or a name to search for."""
    return os.path.abspath(text) if os.sep in text else text


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="what to time")
    add("--largest", type=positive, default=4096, help="size of the largest single call")
    add("--numpy-sizes", type=positive, nargs="+", default=[4096, 8192], help="orders of A and B")
    add("--hpl-size", type=positive, default=16384, help="HPL's N")
    add("--hpl-blocks", type=positive, nargs="+", default=[512], help="HPL's NB")
    add("--ranks", type=positive, default=4, help="HPL's ranks, which share the cores")
    built = os.environ.get("DGEMMD_TEST_CTL", f"{HERE}/../../../client/ctl/dgemmctl")
    add("--dgemmctl", type=program, default=built, help="also set by DGEMMD_TEST_CTL")
    add("--overhead", type=program, default=f"{HERE}/overhead", help="times single calls")
    add("--python", type=program, default=sys.executable, help="a Python with numpy")
    add("--hpcc", type=program, default="hpcc", help="the HPC Challenge program")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    for name in options.parts:
        print(f"\n== {PARTS[name].__doc__}", flush=True)
        try:
            PARTS[name](options)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    main()
