"""Checks numpy's products in every type, and with the argument "scipy" scipy.linalg.blas too.

It prints the routine that each call should reach. Small integers make every result exact, and
einsum uses no BLAS.
"""

import ctypes
import sys

import numpy as np

RNG = np.random.default_rng(1)
TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}


def integers(letter: str, rows: int, cols: int) -> np.ndarray:
    real, imaginary = RNG.integers(-4, 5, (2, rows, cols))
    values: np.ndarray = real + 1j * imaginary if letter in "cz" else real
    return values.astype(TYPES[letter])


def times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ik,kj->ij", a, b))


def check(routine: str, got: np.ndarray, wanted: np.ndarray) -> None:
    if not np.array_equal(got, wanted):
        sys.exit(f"wrong result from {routine}")
    print(routine)


def check_numpy(letter: str) -> None:
    a, b = integers(letter, 70, 90), integers(letter, 90, 50)
    for left in (a, np.asfortranarray(a)):
        for right in (b, np.asfortranarray(b)):
            check(letter + "gemm", left @ right, times(a, b))
    check(letter + "gemm", a[3:, 5:45] @ b[:40, 1:], times(a[3:, 5:45], b[:40, 1:]))
    check(letter + "syrk", a.T @ a, times(a.T, a))
    check(letter + "syrk", a @ a.T, times(a, a.T))


def check_scipy(letter: str) -> None:
    from scipy.linalg import blas

    def run(stem: str, wanted: np.ndarray, *arguments: object, **options: object) -> None:
        check(letter + stem, getattr(blas, letter + stem)(*arguments, **options), wanted)

    def updated(term: np.ndarray) -> np.ndarray:
        return np.where(np.tri(60, dtype=bool), term + 3 * square, square)

    alpha = 2 + 1j if letter in "cz" else 2
    square, x, y = integers(letter, 60, 60), integers(letter, 60, 45), integers(letter, 60, 45)
    square -= np.diag(square.diagonal() - square.diagonal().real)
    lower, strict = np.tril(square), np.tril(square, -1)
    run("gemm", alpha * times(square, x) + 3 * y, alpha, square, x, beta=3, c=y)
    run("trmm", alpha * times(lower, x), alpha, square, x, lower=1)
    unit = np.eye(60, dtype=TYPES[letter])
    unit[30:, :30] = square[30:, :30]  # exact even if blocks are inverted
    run("trsm", alpha * x, alpha, unit, times(unit, x), lower=1)
    update = {"beta": 3, "c": square, "lower": 1}
    run("symm", alpha * times(lower + strict.T, x) + 3 * y, alpha, square, x, 3, y, lower=1)
    run("syrk", updated(alpha * times(x, x.T)), alpha, x, **update)
    run("syr2k", updated(alpha * (times(x, y.T) + times(y, x.T))), alpha, x, y, **update)
    if letter in "cz":
        whole, term = lower + strict.conj().T, alpha * times(x, y.conj().T)
        run("hemm", alpha * times(whole, x) + 3 * y, alpha, square, x, 3, y, lower=1)
        run("herk", updated(2 * times(x, x.conj().T)), 2, x, **update)
        run("her2k", updated(term + term.conj().T), alpha, x, y, **update)


def check_wide_fortran() -> None:
    """One DGEMM and one DTRSM, by the 64-bit Fortran names that numpy's BLAS has."""
    program = ctypes.CDLL(None)
    a, c = np.array([2.0]), np.array([5.0])
    one, unit = ctypes.byref(ctypes.c_int64(1)), ctypes.byref(ctypes.c_double(1))
    program.scipy_dgemm_64_(
        b"n", b"t", one, one, one, unit, a.ctypes, one, a.ctypes, one, unit, c.ctypes, one
    )
    check("dgemm", c, np.array([9.0]))
    program.scipy_dtrsm_64_(b"r", b"u", b"c", b"n", one, one, unit, a.ctypes, one, c.ctypes, one)
    check("dtrsm", c, np.array([4.5]))


for each in TYPES:
    check_numpy(each)
if sys.argv[1:] == ["scipy"]:
    for each in TYPES:
        check_scipy(each)
    check_wide_fortran()
