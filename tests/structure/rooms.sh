#!/bin/bash
# Checks the structure of daemon/sched, and then that each check catches a copy that breaks it.
#
#   rooms.sh SOURCE_ROOT LIBRARY COMPILER...
set -euo pipefail
export LC_ALL=C

# Each room may include only those before it. The headers beside the rooms may include none.
rooms=(model algorithm store place queue)
sched=$1/daemon/sched library=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# rank PATH: the place of its room in the list, 0 outside the rooms, and nothing for an unknown room.
rank() {
    [[ $1 == */* ]] || echo 0
    for i in "${!rooms[@]}"; do
        [[ $1 != "${rooms[i]}"/* ]] || echo $((i + 1))
    done
}

# include_fault FILE HEADER: says what is wrong with that include, if anything is.
include_fault() {
    local header=${2#daemon/sched/} own other
    own=$(rank "$1") other=$(rank "$header")
    if [[ $2 == *..* || ($2 != proto/* && $2 != daemon/sched/*) ]]; then
        echo "$1 includes $2, which is not a full path in the scheduler or in proto"
    elif [[ $2 == proto/* ]]; then
        return
    elif [[ -z $own || -z $other ]]; then
        echo "$1 includes $header, but one of them is in an unknown room"
    elif ((other > own)); then
        echo "$1 includes $header, from a higher room"
    elif [[ $header == */private.h ]] && ((other != own)); then
        echo "$1 includes $header, which is private"
    fi
}

include_faults() (
    cd "$1"
    grep -r --include='*.[ch]' '^#include "' -- * | while IFS='"' read -r start header _; do
        include_fault "${start%%:*}" "$header"
    done
)

# Prints each pair of object files in which the first uses a symbol of the second.
uses() {
    nm -APg "$@" | awk '{ sub(/^.*[[\/]/, "", $1); sub(/]?:$/, "", $1) }
        $3 == "U" { user[++count] = $1; symbol[count] = $2; next }
        { home[$2] = $1 }
        END { for (i = 1; i <= count; i++) if (symbol[i] in home) print user[i], home[symbol[i]] }'
}

fail() {
    echo "$1" >&2
    exit 1
}

faults=$(include_faults "$sched")
[[ -z $faults ]] || fail "$faults"
uses "$library" >"$scratch/uses"
[[ -s $scratch/uses ]] || fail "$library shows no calls between its files"
tsort "$scratch/uses" >/dev/null || fail "the scheduler's files call each other in a cycle"

# expect_fault FILE HEADER WORDS
expect_fault() {
    mkdir -p "$scratch/copy/$(dirname "$1")"
    echo "#include \"$2\"" >"$scratch/copy/$1"
    [[ $(include_faults "$scratch/copy") == *"$3"* ]] || fail "the check lets $1 include $2"
    rm -r "$scratch/copy"
}

expect_fault store/bad.c daemon/sched/place/place.h "higher room"
expect_fault sched.h daemon/sched/model/cost.h "higher room"
expect_fault queue/bad.c daemon/sched/place/private.h "private"
expect_fault queue/bad.c ../place/private.h "not a full path"
expect_fault queue/bad.c daemon/server/job.h "not a full path"
expect_fault attic/bad.c daemon/sched/spec.h "unknown room"

echo 'void b(void); void a(void) { b(); }' | "$@" -x c -c -o "$scratch/a.o" -
echo 'void a(void); void b(void) { a(); }' | "$@" -x c -c -o "$scratch/b.o" -
ar rc "$scratch/cycle.a" "$scratch/a.o" "$scratch/b.o"
if uses "$scratch/cycle.a" | tsort &>/dev/null; then
    fail "the check misses a cycle of calls"
fi
