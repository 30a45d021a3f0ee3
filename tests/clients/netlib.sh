#!/bin/sh
# Usage: netlib.sh TESTER INPUT
# Runs one of the netlib level 3 testers of Debian's libblas-test, for DGEMM and DTRSM alone, over the
# reference BLAS, and prints its verdicts. Unless DGEMMD_TEST_LONG is 1, it tries fewer sizes.
set -eu

netlib=$(dirname "$(dpkg --listfiles libblas-test | grep "/$1\$")")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

sed -E 's/^((cblas_)?d(sy|trmm)[a-z0-9]* +)T/\1F/I' "$netlib/$2" >input
if [ "${DGEMMD_TEST_LONG:-}" != 1 ]; then
    sed -i -E -e 's/^.*(NUMBER OF VALUES OF N)$/3 \1/' -e 's/^[0-9 ]*(VALUES OF N)$/0 1 35 \1/' input
fi
LD_LIBRARY_PATH=$netlib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$netlib/$1" <input >verdicts.out
cat ./*.out
