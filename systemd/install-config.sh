#!/bin/sh
# Installs the sample configuration $1 as $2, unless an administrator's file is already there.
set -eu
target=${DESTDIR:-}$2
[ -e "$target" ] || install -D -m 644 "$1" "$target"
