#!/bin/sh
# Usage: symbols.sh LIBRARY LIST
# The library exports exactly the listed symbols, keeps its name, and needs only libc and msgpack-c.
set -eu
library=$1
list=$2

nm --dynamic --defined-only --with-symbol-versions "$library" | awk '$2 != "A" { print $3 }' |
    LC_ALL=C sort | diff -u "$list" -

objdump -p "$library" | awk '
    $1 == "SONAME" { name = $2 }
    $1 == "NEEDED" && $2 !~ /^(libc\.|libpthread\.|libmsgpack|ld-linux|ld64\.)/ {
        print "it needs " $2
        failed = 1
    }
    END {
        if (name != "libdgemmclient.so.1") {
            print "its name is " name
            failed = 1
        }
        exit failed
    }'
