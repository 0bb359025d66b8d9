#!/bin/bash
# layering.sh BUILD: each folder uses only those before it, by what it includes and by what it links.
set -euo pipefail
build=$1

base=(include/stctrace include/lib)
analysis=(model cache blocks stats report/pipeline report compare timeline manifest top .)
tracer=(proc arch abi abi/formats symbols tracee stack sample capture async pages waits fastpath probe input text/read
    text/write record live ebpf/kernel ebpf replay cli)

# A line for each use: the file that uses, the file that is used, and what of it.
list_uses() {
    grep -rHoP '^#include "\K[^"]+' include tracer analysis --include='*.[chS]' |
        sed -E 's|:stctrace/|:include/stctrace/|; s|:(.*)| \1 \1|'
    find include tracer analysis -name '*.[cS]' | sed -E "s|^|$build/|; s|\.[cS]$|.o|" |
        while read -r object; do [[ ! -f $object ]] || echo "$object"; done |
        xargs nm -A -g | sed "s|^$build/||" | awk '
            { sub(/:.*/, "", $1) }
            $(NF - 1) == "U" { wanted[$1 " " $NF]; next }
            { home[$NF] = $1 }
            END {
                for (use in wanted)
                    if (split(use, part, " ") && part[2] in home)
                        print part[1], home[part[2]], part[2]
            }'
}

list_uses | awk -v order="${base[*]} ${analysis[*]/#/analysis/} ${tracer[*]/#/tracer/}" '
    function folder(file) {
        sub(/\/[^\/]*$/, "", file)
        sub(/^tracer\/arch\/.*/, "tracer/arch", file)
        return file == "analysis" ? "analysis/." : file
    }
    function refuse(why) {
        print $1 " uses " $3 ": " why
        status = 1
    }
    BEGIN { for (i = split(order, folders, " "); i > 0; i--) rank[folders[i]] = i }
    { user = folder($1); used = folder($2); uses++ }
    !(user in rank) || !(used in rank) { refuse("its folder has no place in the order"); next }
    rank[used] > rank[user] { refuse(used " comes after " user) }
    # The wiring calls what include/stctrace/analysis.h declares. Nothing else crosses over.
    user ~ /^tracer/ && used ~ /^analysis/ && (user != "tracer/cli" || $2 == $3) {
        refuse("the two sides meet only in include/stctrace")
    }
    END { exit status || !uses }'

# capture async pages serves every source, so it must not need a task to be stopped.
if nm -A -u "$build"/tracer/capture/*.o | grep -wE 'ptrace|registers_[gs]et|stop_[a-z_]+'; then
    exit 1
fi

# No two types share a name.
grep -rhoP '^(typedef )?(struct|enum|union) \K\w+(?= \{)' include tracer analysis | sort | uniq -d |
    awk '{ print "two types are called " $0; status = 1 } END { exit status }'
