"""Prints each KIND:SIZE on a line, with the seconds of each call, or nan if it failed."""

import argparse
import importlib
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

# numpy's arrays or CuPy's.
Array = Any
Multiply = Callable[[Array, Array | None], Array]


def multiply(a: Array, b: Array | None) -> Array:
    return a.T @ a if b is None else a @ b


def multiply_with_cupy(a: Array, b: Array | None) -> Array:
    cupy = importlib.import_module("cupy")
    return cupy.asnumpy(multiply(cupy.asarray(a), None if b is None else cupy.asarray(b)))


def random_matrix(rng: np.random.Generator, kind: str, size: int) -> Array:
    columns = 2 * size if kind == "complex" else size
    parts: Array = rng.random((size, columns), np.float32 if kind == "float32" else np.float64)
    parts -= 0.5
    return parts.view(np.complex128) if kind == "complex" else parts


def project(a: Array, x: Array) -> Array:
    """In double precision, with no copy of a matrix that is not."""
    return np.einsum("ij,j", a, x) if a.dtype == np.float32 else a @ x


def time_calls(how: Multiply, kind: str, size: int, calls: int) -> list[float]:
    rng = np.random.default_rng(1)
    a = random_matrix(rng, kind, size)
    b = None if kind == "gram" else random_matrix(rng, kind, size)
    x = rng.uniform(0.5, 1, size) * rng.choice([-1, 1], size)
    wanted = project(a.T, project(a, x)) if b is None else project(a, project(b, x))
    # In single precision the worst case would hide a wrong element, so errors count as random.
    growth = math.sqrt(2 * size) if kind == "float32" else 2 * size
    tolerance = 4 * growth * np.finfo(a.dtype).eps * abs(wanted).max()
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        c = how(a, b)
        times.append(time.perf_counter() - start)
        if not np.all(abs(project(c, x) - wanted) <= tolerance):
            raise ArithmeticError("wrong result")
        del c
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=int)
    parser.add_argument("cases", nargs="+", help="the kind is float64, float32, complex or gram")
    parser.add_argument("--cupy", action="store_true", help="with copies to the GPU and back")
    options = parser.parse_args()
    how = multiply_with_cupy if options.cupy else multiply
    for case in options.cases:
        kind, size = case.split(":")
        try:
            times = time_calls(how, kind, int(size), options.calls)
        except (ArithmeticError, ImportError, MemoryError, RuntimeError) as error:
            print(f"FAILED: {case}: {error}", file=sys.stderr)
            times = [math.nan] * options.calls
        print(case, *times, flush=True)


if __name__ == "__main__":
    main()
