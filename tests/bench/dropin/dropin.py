#!/usr/bin/env python3
"""Times the drop-in BLAS against the local one: single calls, numpy's products, and HPL.

It uses the daemon that answers, or else a private one. Every result is checked.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
HPCC_SAMPLE_SIZE = 100
CALLS = 4
# numpy alone takes seconds for each large product, and has little to warm up.
SLOW_CALLS = 2
# Each kind of product, its order, and the least speed-up over numpy alone that is wanted.
PRODUCTS = {"complex": (5000, 12), "float32": (10000, 12), "gram": (10000, None)}
FIND_CUPY = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('cupy'))"


class PartError(Exception):
    pass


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


def run_matmul(
    options: argparse.Namespace, prefix: list[str], calls: int, cases: list[str], *flags: str
) -> list[list[float]]:
    """The seconds of each call in each case, which are nan where it failed."""
    command = [*prefix, options.python, str(HERE / "matmul.py"), *flags, str(calls), *cases]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    times = {case: [math.nan] * calls for case in cases}
    for line in output.splitlines():
        case, _, numbers = line.partition(" ")
        if case in times:
            times[case] = [float(word) for word in numbers.split()]
        else:
            print(line)  # such as a BLAS's complaint
    return [times[case] for case in cases]


def require_times(*runs: list[list[float]]) -> None:
    if any(math.isnan(times[0]) for run in runs for times in run):
        raise PartError("a product failed")


def time_numpy(options: argparse.Namespace) -> None:
    """numpy's A @ B, in GFLOP/s"""
    print(f"{'size':>6} {'call':>7} {'local':>9} {'drop-in':>9} {'speed-up':>9}")
    for size in options.numpy_sizes:
        runs = [
            run_matmul(options, prefix, CALLS, [f"float64:{size}"])
            for prefix in ([], with_dropin(options))
        ]
        require_times(*runs)
        for call, chosen in (("first", slice(1)), ("median", slice(1, None))):
            local, dropin = (2e-9 * size**3 / statistics.median(run[0][chosen]) for run in runs)
            print(f"{size:6} {call:>7} {local:9.1f} {dropin:9.1f} {dropin / local:9.2f}")


def against(seconds: float, theirs: float, target: float | None) -> str:
    ratio = theirs / seconds
    verdict = "unmeasured" if math.isnan(ratio) else "met" if ratio >= (target or 0) else "missed"
    return f"{theirs:8.3f} {ratio:6.2f} {f'>= {target} {verdict}' if target else '':16}"


def time_products(options: argparse.Namespace) -> None:
    """numpy's complex and float32 A @ B, and its A.T @ A (gram), in seconds"""
    cases = [f"{kind}:{max(1, PRODUCTS[kind][0] // options.scale)}" for kind in options.products]
    dropin = run_matmul(options, with_dropin(options), CALLS, cases)
    peers = {"numpy": run_matmul(options, [], SLOW_CALLS, cases)}
    has_cupy = subprocess.run([options.python, "-c", FIND_CUPY], check=False).returncode == 0
    if has_cupy and not options.skip_cupy:
        peers["CuPy"] = run_matmul(options, [], CALLS, cases, "--cupy")
    heads = (f"{name:>8} {'ratio':>6} {'target':16}" for name in peers)
    print(f"{'case':14} {'first':>8} {'drop-in':>8}", *heads)
    for i, kind in enumerate(options.products):
        seconds = statistics.median(dropin[i][1:])
        wanted = PRODUCTS[kind][1] if options.scale == 1 else None
        targets = {"numpy": wanted, "CuPy": 1 if wanted else None}
        columns = (against(seconds, min(run[i]), targets[name]) for name, run in peers.items())
        print(f"{cases[i]:14} {dropin[i][0]:8.3f} {seconds:8.3f}", *columns)
    require_times(dropin, *peers.values())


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
        raise PartError(f"HPL did not pass at N = {options.hpl_size}:\n{text[-4000:]}")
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
    "products": time_products,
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
    add("--products", nargs="+", choices=PRODUCTS, default=list(PRODUCTS), help="which to time")
    add("--scale", type=positive, default=1, help="divides the orders of those products")
    add("--skip-cupy", action="store_true", help="leave CuPy out even where it is installed")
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
    failed = []
    for name in options.parts:
        print(f"\n== {PARTS[name].__doc__}", flush=True)
        try:
            PARTS[name](options)
        except (OSError, subprocess.CalledProcessError, PartError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
