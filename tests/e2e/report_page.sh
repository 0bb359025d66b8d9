# report.html, as Chromium shows it, and the figures.

figures=(fileio.strace_{real,logical}time blkdf{1,2,2_cdf,3,4} working_set)

# Leaves in `seen` what page_user.js saw in out/report.html. The browser has no network.
browse() {
    local isolated=(unshare -cn) sandbox=()
    ((EUID != 0)) || isolated=(unshare -n) sandbox=(--no-sandbox)
    need chromium
    "${isolated[@]}" true || skip "this needs a network namespace"
    cat out/report.html <(echo '<script>') "$SOURCE/tests/e2e/page_user.js" <(echo '</script>') \
        >page.html
    HOME=$PWD "${isolated[@]}" chromium --headless "${sandbox[@]}" --disable-gpu \
        --user-data-dir=profile --enable-logging=stderr --window-size=1300,900 \
        --virtual-time-budget=10000 --dump-dom "file://$PWD/page.html" 2>err >/dev/null
    # The random letters of the folder's name could spell NaN.
    grep -a 'CONSOLE.*page.html' err |
        sed 's/, source: file:.*//; s/stctrace-test-[[:alnum:]]*//g' >seen
    assert_has seen 'SEEN all: done' 'SEEN foreign elements: 0'
    assert_lacks seen Uncaught 'SEEN broken' NaN
}

write_log() {
    cat >log <<'END'
7 10:00:00.000000 openat(AT_FDCWD, "/d/plain", O_RDONLY) = 3 <0.000010>
7 10:00:00.000100 pread64(3, "", 8192, 0) = 8192 <0.000010>
7 10:00:00.200000 pread64(3, "", 8192, 0) = 8192 <0.000010>
7 10:00:00.300000 openat(AT_FDCWD, "/d/<i>gone", O_RDONLY) = -1 ENOENT (No)
7 10:00:00.400000 openat(AT_FDCWD, "/d/=</script><!--<img src=x>\"'\n\377", O_WRONLY|O_CREAT|O_TRUNC, 0666) = 4 <0.000010>
7 10:00:00.500000 write(4, "", 100) = 100 <0.000010>
END
}

test_shows_hostile_names_as_text() {
    hostile=$'/d/=</script><!--<img src=x>"\'\\n\\xff'
    write_log
    stctrace --replay log --out out --title '<i>&amp; @DATA@'
    browse
    assert_has seen \
        'SEEN title: <i>&amp; @DATA@' \
        'SEEN answer: No verdict' \
        'SEEN sections: Answers, Cache, Blocks, Files, Processes, Calls.' \
        "SEEN files: /d/plain | $hostile" \
        "SEEN sorted: $hostile | /d/plain" \
        'SEEN found: /d/plain.' \
        'SEEN first mark: /d/plain' \
        "SEEN last mark: $hostile" \
        'SEEN tooltip: Cache size: 4 KiB / lru: 0%'
}

test_shows_a_trace_with_no_file_io() {
    echo 'close(3) = 0' >log
    stctrace --replay log --out out
    browse
    assert_has seen 'SEEN answer: No file I/O'
}

test_shows_one_bare_block() {
    echo 5 | stctrace --replay - --format blocks --out out
    browse
    assert_has seen 'SEEN sections: Answers, Blocks.'
}

test_shows_findings_stacks_and_probes_of_a_live_program() {
    stctrace --stacks --probe setlocale --probe setlocale%return --out out -- \
        dd if=/dev/zero of=zeros bs=1 count=5000
    browse
    assert_has seen 'Call site' Cure 'SEEN probed: setlocale' 'SEEN flame: all ' \
        'Calls, Stacks, Memory and load.'
}

test_stays_under_five_megabytes() {
    # Names that grow sixfold in the page, in every table, and both maps nearly full.
    awk 'BEGIN {
        srand(1)
        long = sprintf("%200s", "")
        gsub(/ /, "<", long)
        for (i = 0; i < 150000; i++) {
            n = i < 9000 ? i : int(rand() * 9000)
            at = sprintf("%d 1%09d.000000", n + 9, i)
            if (i < 9000) {
                printf "%s execve(\"/x\", [\"%s\"], NULL) = 0\n", at, long
                printf "%s access(\"/%s%d\", R_OK) = -1 ENOENT (No)\n", at, long, n
                printf "%s open(\"/%d%s/f\", O_RDWR) = 3\n", at, n, long
            }
            print at, (i % 2 ? "pread64" : "pwrite64") "(3, \"\", 9, 0) = 9"
        }
    }' | trace --replay -
    assert "$(summary distinct_blocks)" = 9000
    assert "$(stat -c %s out/report.html)" -gt 2000000
    assert "$(stat -c %s out/report.html)" -lt 5000000
}

test_figures_keep_a_title_as_text() {
    need gnuplot
    title=$'`touch ran` "a\\\'@data 1<b>_2'
    write_log
    stctrace --replay log --out out --figures svg --title "$title"
    for name in "${figures[@]}"; do
        assert_has "out/$name.svg" "${title/</'&lt;'}"
    done
    assert ! -e out/ran
    assert_has out/blkdf3.svg clock-pro
}

test_figures_come_from_empty_traces_too() {
    need gnuplot
    echo 'close(3) = 0' >none
    echo 'write(3</f>, "", 1) = 1' >one
    stctrace --replay none --out png --figures png
    stctrace --replay one --out pdf --figures pdf
    for name in "${figures[@]}"; do
        grep -qa IEND "png/$name.png"
        grep -qa %%EOF "pdf/$name.pdf"
    done
}

test_without_gnuplot_all_else_is_written() {
    write_log
    env PATH=/nowhere "$STCTRACE" --replay log --out out --figures png 2>err
    assert_has err 'install gnuplot-nox'
    assert -s out/report.html
    assert -s out/blkdf3.gp
    assert -s out/blkdf3.dat
    assert ! -e out/blkdf3.png
}

test_a_failing_gnuplot_leaves_no_picture() {
    write_log
    printf '%s\n' '#!/bin/sh' 'echo half; echo "no such terminal" >&2; exit 1' >gnuplot
    chmod +x gnuplot
    exits 1 env PATH="$PWD" "$STCTRACE" --replay log --out out --figures png 2>err
    assert_has err 'gnuplot failed on fileio.strace_realtime.gp: no such terminal'
    assert -s out/report.html
    assert_lines <(find out -name '*.png')
}
