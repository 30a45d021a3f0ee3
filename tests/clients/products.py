"""Checks numpy's A @ B, and with the argument "scipy" scipy's DGEMM and DTRSM too.

Small integers make every result exact, and numpy multiplies integers without a BLAS.
"""

import ctypes
import sys

import numpy as np

RNG = np.random.default_rng(1)


def integers(rows: int, cols: int) -> np.ndarray:
    return RNG.integers(-4, 5, (rows, cols))


def check(got: np.ndarray, wanted: np.ndarray) -> None:
    if not np.array_equal(got, wanted):
        sys.exit("wrong result")


def check_numpy() -> None:
    """Five DGEMMs."""
    a, b = integers(70, 90), integers(90, 50)
    for left in "CF":
        for right in "CF":
            check(a.astype(float, order=left) @ b.astype(float, order=right), a @ b)
    check(a.astype(float)[3:, 5:45] @ b.astype(float)[:40, 1:], a[3:, 5:45] @ b[:40, 1:])


def check_scipy() -> None:
    """One DGEMM and one DTRSM."""
    from scipy.linalg import blas

    a, x, c = (
        np.tril(integers(60, 60), -1) + np.eye(60, dtype=int),
        integers(60, 45),
        integers(60, 45),
    )
    check(blas.dgemm(2.0, a, x, beta=3.0, c=c), 2 * a @ x + 3 * c)
    a[:, 30:], a[:30] = np.eye(60)[:, 30:], np.eye(60)[:30]  # exact even if blocks are inverted
    check(blas.dtrsm(1.0, a, a @ x, lower=1), x)


def check_wide_fortran() -> None:
    """One DGEMM and one DTRSM, by the 64-bit Fortran names that numpy's BLAS has."""
    program = ctypes.CDLL(None)
    a, c = np.array([2.0]), np.array([5.0])
    one, unit = ctypes.byref(ctypes.c_int64(1)), ctypes.byref(ctypes.c_double(1))
    program.scipy_dgemm_64_(
        b"n", b"t", one, one, one, unit, a.ctypes, one, a.ctypes, one, unit, c.ctypes, one
    )
    program.scipy_dtrsm_64_(b"r", b"u", b"c", b"n", one, one, unit, a.ctypes, one, c.ctypes, one)
    check(c, np.array([4.5]))


check_numpy()
if sys.argv[1:] == ["scipy"]:
    check_scipy()
    check_wide_fortran()
