# Every output gives the one model's answer, whatever the source and the notation.

flags=(-f -yy -v)

# assert_writes_at NAME OFFSET...: by the listing in `explained`, by t.json and by the report.
assert_writes_at() {
    assert_lines <(sed -nE "s|^ +# .*/$1 .*byte ([0-9]+).*|\1|p" explained) "${@:2}"
    jq --arg slice "^(write|pwritev2) $1\$" \
        '.traceEvents[] | select(.name // "" | test($slice)) | .args.offset' t.json >offsets
    assert_lines offsets "${@:2}"
    assert_lines <(columns out/2fileref.csv op=write offset) "${@:2}"
}

test_a_write_with_rwf_append_has_its_offset() {
    cat >log <<'END'
openat(AT_FDCWD, "/x/journal", O_RDWR|O_CREAT|O_EXCL, 0600) = 3
write(3, ""..., 250) = 250
lseek(3, 10, SEEK_SET) = 10
pwritev2(3, [{iov_base="seven b", iov_len=7}], 1, 40, RWF_APPEND) = 7
write(3, "xy", 2) = 2
pwritev2(3, [{iov_base="z", iov_len=1}], 1, -1, RWF_DSYNC|RWF_APPEND) = 1
END
    trace --tables --replay log
    stctrace --explain -e trace=write,pwritev2 -o explained --replay log
    stctrace --timeline t.json --replay log
    assert_writes_at journal 0 250 10 257
}

test_a_live_write_with_rwf_append_has_its_offset() {
    head -c 250 /dev/zero >journal
    trace --tables --explain -e trace=pwritev2 -o explained --timeline t.json -- \
        "$TRACEES/hazards" append-once journal >/dev/null
    assert "$(stat -c %s journal)" = 257
    assert_writes_at journal 250
}

# Each output alone, so that none relies on what another asks the tracer for.
test_a_redirection_that_appends_has_its_offset() {
    for output in '--tables --out out' '--explain -e trace=write -o explained' '--timeline t.json'; do
        read -ra options <<<"$output"
        head -c 4000 /dev/zero >journal
        stctrace "${options[@]}" -- sh -c 'echo one >>journal; echo two >>journal'
    done
    assert_writes_at journal 4000 4004
}

# list_varied NAME OPTION...: leaves a listing in `live`, and the plain text of that run in `text`.
list_varied() {
    echo "$*"
    rm -rf run
    mkdir run
    env -C run stctrace "${flags[@]}" "${@:2}" -o ../live --record ../recording "$TRACEES/varied_$1"
    stctrace "${flags[@]}" -o text --replay recording
    assert "$(lines live)" -gt 100
}

# This text has no times. The calls named are known to differ: an id of -1 is a string only live,
# and a log gives no key to the frame of a signal.
comparable_json() {
    jq -c 'del(.time, .duration) | select(.name |
        IN("fchown", "fchownat", "setreuid", "rt_sigreturn") | not)' "$1"
}

test_json_is_the_same_live_and_from_text() {
    for name in files sockets process; do
        list_varied "$name" --json
        stctrace "${flags[@]}" --json -o again --replay recording
        assert_same live again
        stctrace "${flags[@]}" --json -o again --replay text
        assert_same <(comparable_json live) <(comparable_json again)
    done
}

# The colour of the space before a comment does not show.
visible_colours() {
    sed $'s/\e\\[2m / \e[2m/g' "$1"
}

test_common_calls_have_the_same_colours_live_and_from_text() {
    seq 1000 >numbers
    stctrace "${flags[@]}" --color=always -o live --record recording \
        dd if=numbers of=copy bs=700 skip=1 conv=fsync status=none
    stctrace "${flags[@]}" -o text --replay recording
    stctrace "${flags[@]}" --color=always -o again --replay text
    assert_has live $'\e[36mO_RDONLY\e[0m'
    assert_same <(visible_colours live) <(visible_colours again)
}

# Text does not say which of its words are constants, so their colour is a guess. The lines left
# out are known to differ: a socket's @ loses its colour.
certain_colours() {
    visible_colours "$1" | sed $'s/\e\\[36m\\([^\e]*\\)\e\\[0m/\\1/g' |
        grep -av '"nobody"'
}

test_all_calls_have_the_same_colours_but_for_constants() {
    flags+=(-e 'status=!detached') # It keeps each call on one line.
    for name in files sockets process; do
        list_varied "$name" --color=always
        stctrace "${flags[@]}" --color=always -o again --replay recording
        assert_same live again
        stctrace "${flags[@]}" --color=always -o again --replay text
        assert_same <(certain_colours live) <(certain_colours again)
    done
}

# assert_only_coloured PLAIN COLOURED
assert_only_coloured() {
    assert_has "$2" $'\e['
    assert_same "$1" <(sed $'s/\e\\[[0-9;]*m//g' "$2")
}

test_colour_adds_nothing_but_colour() {
    for name in files sockets process; do
        list_varied "$name" --color=always
        assert_only_coloured text live
        stctrace "${flags[@]}" -o plain --replay text
        stctrace "${flags[@]}" -o coloured --color=always --replay text
        assert_only_coloured plain coloured
    done
    stctrace -y -o plain cat /dev/null
    stctrace -y --color=always -o coloured --replay plain
    assert_only_coloured plain coloured
}

# Past 200,000, pipes share one row of the report, but not one name in the listing.
test_names_stay_right_past_200000_pipes() {
    awk 'BEGIN {
        print "open(\"/d/early\", O_RDONLY) = 3</d/early>"
        for (n = 1; n <= 200100; n++) {
            printf "pipe2([4<pipe:[%d]>, 5<pipe:[%d]>], 0) = 0\n", n, n
            printf "write(5<pipe:[%d]>, \"x\", 1) = 1\n", n
            printf "close(4<pipe:[%d]>) = 0\nclose(5<pipe:[%d]>) = 0\n", n, n
        }
        print "open(\"/d/late\", O_RDONLY) = 4</d/late>"
        print "read(3</d/early>, \"\", 1) = 0\nread(4</d/late>, \"\", 1) = 0"
    }' >named
    trace -y -a1 -o listed --replay named
    assert_same named listed
    assert "$(file_figure 'pipe:[others]' bytes_written)" -ge 100

    # Here every name has to come from the model.
    sed 's/<[^>]*>//g' named >bare
    stctrace -y -a1 -o listed --replay bare
    assert "$(matching listed '^write\(5<pipe>, ')" = 200100
    assert_lines <(tail -n 2 listed) 'read(3</d/early>, "", 1) = 0' 'read(4</d/late>, "", 1) = 0'
}
