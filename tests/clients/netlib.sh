#!/bin/sh
# Usage: netlib.sh TESTER INPUT
# Runs one of the netlib level 3 testers of Debian's libblas-test over the reference BLAS, and prints
# its verdicts. DGEMMD_TEST_NETLIB names a copy of the folder that holds both. The sizes are the
# tester's own if DGEMMD_TEST_LONG is 1, and otherwise fewer, of which one crosses a tile.
set -eu

netlib=${DGEMMD_TEST_NETLIB:-$(dirname "$(dpkg --listfiles libblas-test | grep "/$1\$")")}
netlib=$(realpath "$netlib")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

cp "$netlib/$2" input
if [ "${DGEMMD_TEST_LONG:-}" != 1 ]; then
    sed -i -E -e 's/^.*(NUMBER OF VALUES OF N)$/3 \1/' -e 's/^[0-9 ]*(VALUES OF N)$/0 1 35 \1/' input
fi
LD_LIBRARY_PATH=$netlib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$netlib/$1" <input >verdicts.out
cat ./*.out
