#!/bin/bash
# seed.sh TARGET FOLDER: puts the samples from tests/data in a fuzz target's corpus.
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
    # The sample has one frame, between the header and size (24 bytes) and the end marker (12).
    tail -c +25 "$data/version-1.stc" | head -c -12 | zstd --decompress >"$2/content"
fi
