"""Calls every routine that a BLAS has under some spellings, checks it, and prints its bare name.

Small integers make every result exact, and einsum uses no BLAS.
"""

import argparse
import ctypes
import os
import signal
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
GEMM = "transa transb m n k alpha a lda b ldb beta c ldc"
STRIDED = "transa transb m n k alpha a lda stridea b ldb strideb beta c ldc stridec members"
STEMS = {
    "gemm gemm3m": GEMM,
    "gemmt gemmtr": "uplo transa transb n k alpha a lda b ldb beta c ldc",
    "trsm trmm": "side uplo transa diag m n alpha a lda c ldc",
    "symm hemm": "side uplo m n alpha a lda b ldb beta c ldc",
    "syrk herk": "uplo transa n k alpha a lda beta c ldc",
    "syr2k her2k": "uplo transa n k alpha a lda b ldb beta c ldc",
    "gemm_batch gemm3m_batch": GEMM + " groups members",
    "gemm_batch_strided gemm3m_batch_strided": STRIDED,
}
# Fortran's letters, and CBLAS's value for the first.
FLAGS = {
    "layout": ("RC", 101),
    "transa": ("NTC", 111),
    "transb": ("NTC", 111),
    "uplo": ("UL", 121),
    "diag": ("NU", 131),
    "side": ("LR", 141),
}
RNG = np.random.default_rng(1)


def times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...ik,...kj->...ij", a, b))


def op(matrices: np.ndarray, flag: str) -> np.ndarray:
    flipped = matrices.swapaxes(-1, -2)
    return {"N": matrices, "T": flipped, "C": flipped.conj()}[flag]


@dataclass
class Group:
    """Members of one shape, with random flags. A routine that is no batch has one."""

    letter: str
    stem: str
    layout: str
    size: int
    members: int

    def __post_init__(self) -> None:
        self.values: dict[str, Any] = {
            name: str(RNG.choice(list(FLAGS[name][0]))) for name in FLAGS
        }
        self.values.update(layout=self.layout, members=self.members)
        self.values.update(m=self.size + 3, n=self.size, k=self.size // 2 + 1)
        imaginary = 1j if self.letter in "cz" else 0
        self.values["alpha"] = 2 if self.stem == "herk" else 2 + imaginary
        self.values["beta"] = -3 if self.stem.startswith("her") else -3 + 2 * imaginary
        self.flip = "C" if self.stem.startswith("he") else "T"
        if self.stem in ("trsm", "trmm", "symm", "hemm"):
            self.wanted = self.with_side()
        elif self.stem.endswith("k") or self.stem.startswith("gemmt"):
            self.wanted = self.on_triangle()
        else:
            term = self.product("m")
            self.wanted = term + self.values["beta"] * self.matrix("c", "m", "n")

    def matrix(self, name: str, rows: str, cols: str, flag: str = "N") -> np.ndarray:
        """Makes an operand with gaps between its lines and members, and returns op() of it."""
        by_rows = (self.layout == "R") == (flag == "N")
        lines, length = (self.values[size] for size in ((rows, cols) if by_rows else (cols, rows)))
        ld = length + 1 + "abc".index(name)
        real, imaginary = RNG.integers(-2, 3, (2, self.members, lines + 1, ld))
        memory = (real + 1j * imaginary if self.letter in "cz" else real).astype(TYPES[self.letter])
        view = op(memory[:, :lines, :length], "N" if self.layout == "R" else "T")
        self.values.update({name: view, "ld" + name: ld, "stride" + name: (lines + 1) * ld})
        return op(view, flag)

    def product(self, rows: str) -> np.ndarray:
        a = self.matrix("a", rows, "k", self.values["transa"])
        b = self.matrix("b", "k", "n", self.values["transb"])
        return np.asarray(self.values["alpha"] * times(a, b))

    def triangle(self, order: int) -> np.ndarray:
        lower = np.tri(order, dtype=bool)
        return lower if self.values["uplo"] == "L" else lower.T

    def on_triangle(self) -> np.ndarray:
        values = self.values
        if self.stem.startswith("gemmt"):
            term = self.product("n")
        else:
            values["transa"] = "N" if values["transa"] == "N" else self.flip
            a, b = (self.matrix(name, "n", "k", values["transa"]) for name in "ab")
            term = values["alpha"] * times(a, op(b if "2" in self.stem else a, self.flip))
            term = term + op(term, self.flip) if "2" in self.stem else term
        old = self.matrix("c", "n", "n")
        new = term + values["beta"] * old
        if self.flip == "C":
            new = np.where(np.eye(values["n"], dtype=bool), new.real, new)
        return np.where(self.triangle(values["n"]), new, old)

    def with_side(self) -> np.ndarray:
        values = self.values
        size = "m" if values["side"] == "L" else "n"
        stored, c = self.matrix("a", size, size), self.matrix("c", "m", "n")
        eye = np.eye(values[size], dtype=bool)

        def apply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return times(a, b) if values["side"] == "L" else times(b, a)

        if self.stem == "trsm":  # the inverse stays small if only a corner is filled
            half = np.arange(values[size]) < values[size] // 2
            stored[...] = np.where(half[:, None] != half, stored, eye)
        strict = stored * (self.triangle(values[size]) & ~eye)
        if self.stem in ("symm", "hemm"):
            a = strict + op(strict, self.flip) + eye * (stored.real if self.flip == "C" else stored)
            term = values["alpha"] * apply(a, self.matrix("b", "m", "n"))
            return np.asarray(term + values["beta"] * c)
        a = op(strict + eye * (1 if values["diag"] == "U" else stored), values["transa"])
        wanted = values["alpha"] * (c if self.stem == "trsm" else apply(a, c))
        if self.stem == "trsm":
            c[...] = apply(a, c)
        return np.asarray(wanted)


def argument(name: str, groups: list[Group], cblas: bool, bits: int) -> object:
    letter, stem = groups[0].letter, groups[0].stem
    grouped = stem.endswith("batch")
    values = [len(groups)] if name == "groups" else [group.values[name] for group in groups]
    if name in ("a", "b", "c"):
        addresses = [member.ctypes.data for members in values for member in members]
        return np.array(addresses, np.uintp).ctypes if grouped else ctypes.c_void_p(addresses[0])
    if name in FLAGS and not cblas:
        return "".join(values).encode()
    array: np.ndarray
    if name in FLAGS:
        array = np.array([FLAGS[name][1] + FLAGS[name][0].index(v) for v in values], np.int32)
    elif name in ("alpha", "beta"):
        array = np.array(values, TYPES[letter])
        array = array if isinstance(values[0], complex) else array.real.copy()
    else:
        array = np.array(values, f"int{bits}")
    if not cblas or array.dtype.kind == "c" or (grouped and name not in ("layout", "groups")):
        return array.ctypes
    return np.ctypeslib.as_ctypes_type(array.dtype)(array[0].item())


def kill_at_first_result(pid: int, output: np.ndarray, old: np.ndarray) -> None:
    while np.array_equal(output, old):
        pass
    os.kill(pid, signal.SIGKILL)


def check_unchanged(library: ctypes.CDLL, before: int, output: object) -> None:
    address = ctypes.cast(output, ctypes.c_void_p).value
    received = ctypes.c_void_p.in_dll(library, "output_received").value
    if calls_received(library) != before + 1 or received != address:
        sys.exit("the BLAS did not get the caller's own arguments")


def calls_received(library: ctypes.CDLL) -> int:
    return ctypes.c_int64.in_dll(library, "calls_received").value


def call(library: ctypes.CDLL, symbol: str, bare: str, options: argparse.Namespace) -> None:
    cblas, stem = "cblas" in symbol, bare[1:]
    layout = str(RNG.choice(["R", "C"])) if cblas else "C"
    shapes = [(options.size, 3 if "batch" in stem else 1)]
    if stem.endswith("batch"):  # the largest in the middle, and a group with no members
        shapes = [(4, 2), *shapes, (5, 0), (6, 3)]
    groups = [Group(bare[0], stem, layout, size, members) for size, members in shapes]
    if options.chained:  # the second group updates the output that the first has scaled
        first, second = groups = [Group(bare[0], stem, layout, options.size, 1) for _ in range(2)]
        beta, output = second.values["beta"], second.values["c"]
        first.values.update(k=0, c=output)
        first.wanted = second.wanted = second.wanted + beta * (beta - 1) * output
    names = next(names for stems, names in STEMS.items() if stem in stems.split())
    names = "layout " + names if cblas else names
    arguments = {name: argument(name, groups, cblas, options.bits) for name in names.split()}
    if options.kill:
        output = max(groups, key=lambda group: group.size).values["c"]
        watched = (options.kill, output, output.copy())
        threading.Thread(target=kill_at_first_result, args=watched, daemon=True).start()
    before = calls_received(library) if options.unchanged else 0
    library[symbol](*arguments.values())
    if options.unchanged:
        check_unchanged(library, before, arguments["c"])
    if not all(np.array_equal(group.values["c"], group.wanted) for group in groups):
        sys.exit(f"wrong result from {symbol}")
    print(bare)


def find_library(name: str) -> str:
    """A wheel's own BLAS goes by the name of its package."""
    if name not in ("numpy", "scipy"):
        return name
    return str(next((Path(np.__file__).parents[1] / f"{name}.libs").glob("libscipy_openblas*")))


def main() -> None:
    global RNG
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a path, numpy or scipy")
    parser.add_argument("bits", type=int, help="of its integers")
    parser.add_argument("spellings", nargs="+", help="such as cblas_x64_, or X for capitals")
    parser.add_argument("--only", help="one bare name")
    parser.add_argument("--size", type=int, default=37)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kill", type=int, help="this daemon, once a part of the result is there")
    parser.add_argument("--unchanged", action="store_true", help="ask batch_blas.c what it got")
    parser.add_argument("--chained", action="store_true", help="two members share an output")
    options = parser.parse_args()
    RNG = np.random.default_rng(options.seed)
    library = ctypes.CDLL(find_library(options.library))
    bares = [letter + stem for stems in STEMS for stem in stems.split() for letter in TYPES]
    for spelling in options.spellings:
        for bare in [options.only] if options.only else bares:
            symbol = spelling.replace("x", bare).replace("X", bare.upper())
            if hasattr(library, symbol):
                call(library, symbol, bare, options)


main()
