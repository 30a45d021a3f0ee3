"""Prints the seconds that numpy's A @ B takes at one size: the first call, then the median."""

import statistics
import sys
import time

import numpy as np

CALLS = 4


def main() -> None:
    size = int(sys.argv[1])
    rng = np.random.default_rng(1)
    a, b = rng.random((size, size)), rng.random((size, size))
    x = rng.random(size)
    wanted = a @ (b @ x)
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        c = a @ b
        times.append(time.perf_counter() - start)
        if not np.all(abs(c @ x - wanted) <= 4 * size * sys.float_info.epsilon * wanted):
            sys.exit(f"wrong result at size {size}")
        del c
    print(times[0], statistics.median(times[1:]))


if __name__ == "__main__":
    main()
