#!/bin/sh
# Usage: hpl.sh COMMAND...
# Runs COMMAND, which starts Debian's hpcc, on two ranks with a small problem, and prints the report.
set -eu

cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# N = 200 and NB = 48 on a grid of 1 x 2; then HPL's method, and no extra sizes for PTRANS.
printf '%s\n' HPL input HPL.out 8 1 200 1 48 0 1 1 2 16.0 \
    1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 PTRANS 0 0 0 0 >hpccinf.txt
"$(dirname "$0")/mpirun.sh" "$@"
cat hpccoutf.txt
