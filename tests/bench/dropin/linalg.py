"""Makes the same numpy call several times, checks each result, and prints the seconds of each."""

import argparse
import importlib
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# numpy's or CuPy's.
Array = Any
Module = Any

# How long OpenBLAS's threads may spin after a check, disturbing the next call. They count
# cycles, which take 0.14 s at 2.1 GHz.
SPIN_SECONDS = 0.3
# HPL's bound on a residual, in units of u n |A| |x|.
RESIDUAL_MAX = 16


@dataclass(frozen=True)
class Problem:
    operands: list[Array]
    compute: Callable[..., Array]  # takes the module and the operands
    is_right: Callable[[Array], bool]


def random_matrix(rng: np.random.Generator, kind: str, order: int) -> Array:
    columns = 2 * order if kind == "complex" else order
    parts: Array = rng.random((order, columns), np.float32 if kind == "float32" else np.float64)
    parts -= 0.5
    return parts.view(np.complex128) if kind == "complex" else parts


def project(a: Array, x: Array) -> Array:
    """In double precision, with no copy of a matrix that is not."""
    return np.einsum("ij,j", a, x) if a.dtype == np.float32 else a @ x


def agree(got: Array, wanted: Array, tolerance: float) -> bool:
    return math.isfinite(tolerance) and bool(np.all(abs(got - wanted) <= tolerance))


def product(kind: str, a: Array, b: Array, x: Array) -> Problem:
    wanted = project(a, project(b, x))
    # In single precision the worst case would hide a wrong element, so errors count as random.
    growth = math.sqrt(2 * len(x)) if kind == "float32" else 2 * len(x)
    tolerance = 4 * growth * np.finfo(a.dtype).eps * abs(wanted).max()

    def is_right(c: Array) -> bool:
        return agree(project(c, x), wanted, tolerance)

    if kind == "gram":
        return Problem([b], lambda _, b: b.T @ b, is_right)
    return Problem([a, b], lambda _, a, b: a @ b, is_right)


def residual_bound(a: Array, x: Array) -> float:
    """The rows of a random matrix have about the same norm, so the first stands for all."""
    return float(RESIDUAL_MAX * np.finfo(float).epsneg * len(x) * abs(a[0]).sum() * abs(x).max())


def system(kind: str, a: Array, b: Array) -> Problem:
    def solves(x: Array) -> bool:
        return agree(a @ x, b, residual_bound(a, x))

    if kind == "solve":
        return Problem([a, b], lambda module, a, b: module.linalg.solve(a, b), solves)
    return Problem([a], lambda module, a: module.linalg.inv(a), lambda inverse: solves(inverse @ b))


def cholesky(random: Array, x: Array) -> Problem:
    a = random + random.T
    np.fill_diagonal(a, len(x))
    return Problem(
        [a],
        lambda module, a: module.linalg.cholesky(a),
        lambda lower: agree(lower @ (lower.T @ x), a @ x, residual_bound(a, x)),
    )


def make_problem(kind: str, order: int) -> Problem:
    rng = np.random.default_rng(1)
    a = random_matrix(rng, kind, order)
    x = rng.uniform(0.5, 1, order) * rng.choice([-1, 1], order)
    if kind in ("solve", "inv"):
        return system(kind, a, x)
    if kind == "cholesky":
        return cholesky(a, x)
    if kind == "gram":
        return product(kind, a.T, a, x)
    return product(kind, a, random_matrix(rng, kind, order), x)


def time_call(problem: Problem, module: Module) -> float:
    time.sleep(SPIN_SECONDS)
    start = time.perf_counter()
    result = problem.compute(module, *map(module.asarray, problem.operands))
    result = result if module is np else module.asnumpy(result)
    seconds = time.perf_counter() - start
    if not problem.is_right(result):
        sys.exit("wrong result")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["float64", "float32", "complex", "gram", "solve", "cholesky", "inv"]
    parser.add_argument("kind", choices=kinds, help="the first four are products")
    parser.add_argument("order", type=int)
    parser.add_argument("calls", type=int)
    parser.add_argument("--cupy", action="store_true", help="with copies to the GPU and back")
    options = parser.parse_args()
    module = importlib.import_module("cupy") if options.cupy else np
    problem = make_problem(options.kind, options.order)
    print("seconds", *[time_call(problem, module) for _ in range(options.calls)])


if __name__ == "__main__":
    main()
