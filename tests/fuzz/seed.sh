#!/bin/bash
# seed.sh TARGET FOLDER STCTRACE: puts samples in a fuzz target's corpus.
set -euo pipefail
data=$(dirname "$0")/../data
mkdir -p "$2"
if [[ $1 == log ]]; then
    for log in "$data"/logs/*.log; do
        cp "$log" "$2"
        split --lines 6 "$log" "$2/$(basename "$log")."
    done
    sed 's/^/0: /; p; s/^0/1/' "$data/logs/terminal.log" >"$2/ranks"
    sed 's/^/log.2:/; p; s/^log.2/log.3/' "$data/logs/terminal.log" >"$2/grep"
    gzip <"$data/logs/terminal.log" >"$2/gzip"
    zstd <"$data/logs/terminal.log" >"$2/zstd"
else
    cp "$data/version-1.stc" "$2"
    "$3" --record "$2/live.stc" -- sh -c 'echo >/dev/null | :'
    # Requests, mapped pages and sockets. One that the kernel refuses is only a seed less.
    scratch=$(mktemp -d)
    trap 'rm -r "$scratch"' EXIT
    for engine in io_uring libaio mmap; do
        "$3" --touches --record "$2/$engine.stc" -- fio --name=seed --directory="$scratch" --size=2M \
            --io_size=16k --rw=randrw --ioengine=$engine --thread >/dev/null || true
    done
    "$3" --network --record "$2/sockets.stc" -- python3 -IS -c 'import socket
a, b = socket.socketpair()
a.send(b"x"), b.recv(1)' >/dev/null || true
    "$3" --record "$2/namespace.stc" -- unshare -rm true || true
    # A recording is a header of 20 bytes, then frames, each after its size.
    for recording in "$2"/*.stc; do
        for ((at = 20; size = $(od -An -tu4 -j "$at" -N4 "$recording"); at += 4 + size)); do
            dd if="$recording" bs=1 skip=$((at + 4)) count="$size" status=none |
                zstd --decompress >"$recording.$at"
        done
    done
fi
