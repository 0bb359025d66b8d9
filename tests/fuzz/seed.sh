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
    gzip <"$data/logs/terminal.log" >"$2/gzip"
    zstd <"$data/logs/terminal.log" >"$2/zstd"
else
    cp "$data/version-1.stc" "$2"
    "$3" --record "$2/live.stc" -- sh -c 'echo >/dev/null | :'
    # A recording is a header of 20 bytes, then frames, each after its size.
    for recording in "$2"/*.stc; do
        for ((at = 20; size = $(od -An -tu4 -j "$at" -N4 "$recording"); at += 4 + size)); do
            dd if="$recording" bs=1 skip=$((at + 4)) count="$size" status=none |
                zstd --decompress >"$recording.$at"
        done
    done
fi
