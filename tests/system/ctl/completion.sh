#!/bin/bash
# Usage: completion.sh DGEMMCTL COMPLETION_FILE
set -eu
dgemmctl=$1
# shellcheck source=/dev/null
source "$2"

# expect WANTED WORD...: completing the last word offers exactly WANTED.
expect() {
    COMP_WORDS=("$dgemmctl" "${@:2}")
    # shellcheck disable=SC2034 # the completion function reads it
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    COMPREPLY=()
    _dgemmctl "$dgemmctl" || true
    if [[ ${COMPREPLY[*]} != "$1" ]]; then
        echo "dgemmctl ${*:2} completes to '${COMPREPLY[*]}', not '$1'"
        exit 1
    fi
}

expect 'doctor device' d
expect status --socket status st
expect --watch status --w
expect --socket metrics --s
expect --private run --pr
expect 'dtrmm dtrsm' bench --routine dt
expect 'zhemm zherk zher2k' bench --routine zh
expect '' bench --routine dh
expect right bench --side r
expect drain device 0 d
expect '' device d
