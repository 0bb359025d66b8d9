#!/bin/bash
# The cache laboratory: each policy's rate against libCacheSim's, and the default report's time.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need /usr/bin/time
core=$(taskset -cp $$ | sed 's/.*: //; s/[,-].*//')

# Independent draws with a Zipf exponent of 0.9.
make_trace() {
    awk -v references="$1" -v blocks="$2" 'BEGIN {
        srand(1)
        low = 0.5 ^ 0.1
        range = (blocks + 0.5) ^ 0.1 - low
        while (references--)
            print int((low + rand() * range) ^ 10 + 0.5)
    }'
}

# Prints the seconds of the fastest of three runs, and its peak memory in MB.
measure() {
    for _ in 1 2 3; do
        local start=$EPOCHREALTIME
        /usr/bin/time -o memory -f %M "$@" --format blocks --out report 2>/dev/null
        echo "$start $EPOCHREALTIME $(<memory)"
    done | awk '{ printf "%.4f %.0f\n", $2 - $1, $3 / 1000 }' | sort -n | sed -n 1p
}

make_trace 5000000 500000 >large
one_core=(taskset -c "$core" "$stctrace" --replay large --exact)

echo "One core, 5 million references to 500,000 blocks, a cache of 50,000 blocks."
echo "A rate is for the simulation alone: a run at ten such sizes, less a run with none."
echo "libCacheSim's rates were recorded for its October 2024 release; it took 260 to 900 MB."
read -r base base_memory < <(measure "${one_core[@]}" --policies lru --cache-sizes 50000)
printf '%-10s %10s %12s %7s %7s\n' policy 'million/s' libCacheSim ratio MB
for entry in sieve:7.4 fifo:6.3 clock:5.8 arc:5.5 lfu:4.5 s3fifo:2.3 lirs:2.2 cacheus:1.1 \
    clock-pro:0 opt:0; do
    measure "${one_core[@]}" --policies "${entry%:*}" --cache-sizes "$(seq -s, 49996 50005)" |
        awk -v policy="${entry%:*}" -v peer="${entry#*:}" -v base="$base" '{
            rate = 50 / ($1 - base)
            printf "%-10s %10.1f %12s %7s %7d\n", policy, rate, peer ? peer : "-",
                peer ? sprintf("%.1fx", rate / peer) : "-", $2
        }'
done
awk -v base="$base" -v memory="$base_memory" 'BEGIN {
    printf "lru at every size, with reading the text and all other statistics: %.1f million/s,\n",
        5 / base
    printf "%.1fx the 5.9 of libCacheSim at one size, in %d MB.\n", 5 / base / 5.9, memory
}'

echo
echo "The default report on all cores, with reading the text:"
make_trace 200000 20000 >small
for _ in $(seq 20); do cat large; done >huge
for entry in small:200,000 large:5,000,000 huge:100,000,000; do
    read -r seconds memory < <(measure "$stctrace" --replay "${entry%:*}")
    printf '%12s references: %6.2f s, %d MB\n' "${entry#*:}" "$seconds" "$memory"
done

echo
echo "Estimates against --exact at 200,000 references, in points of hit ratio:"
"$stctrace" --replay small --format blocks --out sampled 2>/dev/null
"$stctrace" --replay small --format blocks --out exact --exact 2>/dev/null
columns=(awk -f "$source_folder/tests/support/columns.awk")
"${columns[@]}" exact/cache.csv policy cache_blocks hit_ratio >truths
"${columns[@]}" sampled/cache.csv estimated=1 policy cache_blocks hit_ratio error >estimates
awk -F, '{ cache = $1 "," $2; ratio = $3; claim = 100 * $4 }
    NR == FNR { exact[cache] = ratio; next }
    cache in exact {
        error = 100 * sqrt((ratio - exact[cache]) ^ 2)
        rows++; total += error; stated += claim
        if (error > worst) worst = error
        if (claim > stated_worst) stated_worst = claim
    }
    END {
        printf "true error %.2f on average and %.2f at most; stated error %.2f and %.2f\n",
            total / rows, worst, stated / rows, stated_worst
    }' truths estimates
