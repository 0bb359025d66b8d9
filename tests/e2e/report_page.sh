# report.html, as Chromium shows it, and the figures.

figures=(fileio.strace_{real,logical}time blkdf{1,2,2_cdf,3,4} working_set offsets)

# browse [SCRIPT [WIDTH]]: leaves in `seen` what tests/e2e/page/SCRIPT.js saw in out/report.html.
# The page is in a frame, since a window cannot be as narrow as a phone. The browser has no network.
browse() {
    local isolated=(unshare -cn) sandbox=()
    ((EUID != 0)) || isolated=(unshare -n) sandbox=(--no-sandbox)
    need chromium
    "${isolated[@]}" true || skip "this needs a network namespace"
    cat out/report.html <(echo '<script>') "$SOURCE"/tests/e2e/page/{reader,"${1:-tour}"}.js \
        <(echo '</script>') >page.html
    echo "<iframe src=page.html width=${2:-1280} height=800></iframe>" >frame.html
    HOME=$PWD "${isolated[@]}" chromium --headless "${sandbox[@]}" --disable-gpu \
        --user-data-dir=profile --enable-logging=stderr --window-size=1300,900 \
        --virtual-time-budget=10000 --dump-dom "file://$PWD/frame.html" 2>err >/dev/null
    # The random letters of the folder's name could spell NaN.
    grep -a 'CONSOLE.*page.html' err |
        sed 's/^[^"]*"//; s/", source: file:.*//; s/stctrace-test-[[:alnum:]]*//g' >seen
    assert_has seen 'SEEN all: done' 'SEEN foreign elements: 0'
    assert_lacks seen Uncaught 'SEEN broken:' NaN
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
        'SEEN answer: Not bound by file I/O' \
        'SEEN sections: Answers, Files, Processes, Calls, Cache, Blocks.' \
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
    assert_has seen 'SEEN answer: The trace has no durations' 'SEEN sections: Answers, Files, Processes, Calls.'
}

test_shows_one_bare_block() {
    echo 5 | stctrace --replay - --format blocks --out out
    browse
    assert_has seen 'SEEN sections: Answers, Cache, Blocks.'
}

test_shows_findings_stacks_and_probes_of_a_live_program() {
    stctrace --stacks --probe setlocale --probe setlocale%return --out out -- \
        dd if=/dev/zero of=zeros bs=1 count=5000
    browse
    assert_has seen 'Call site' Cure 'SEEN probed: setlocale' 'SEEN flame: all ' \
        'Calls, Stacks, Cache, Blocks, Memory and load.'
}

test_can_be_used_by_keyboard() {
    stctrace --stacks --out out -- sh -c 'dd if=/dev/zero of=a bs=1k count=99; cat a a >/dev/null; :'
    browse keyboard
    assert_has seen \
        'SEEN unreachable controls: 0' \
        'SEEN after sorting: Path' \
        'SEEN row: true, with details, focused' \
        'SEEN still open after sorting: 1' \
        'SEEN after folding: Unfold' \
        'SEEN legend: false, hidden, focused' \
        'SEEN after switching the scale: false, hidden' \
        'SEEN flame stops: 1' \
        'SEEN flame down: a callee, described' \
        'SEEN flame zoomed: 100%, focused' \
        'SEEN flame back: all'
}

# 9,000 files of 64 KiB, and small ones that stand out in other ways; 600 processes, three deep.
write_crowded_log() {
    awk 'function at(pid, text, time) { printf "%d %.6f %s <%.6f>\n", pid, 1e9 + 1e-4 * n++, text, time }
        function use(pid, path, bytes, time) {
            at(pid, "openat(AT_FDCWD, \"" path "\", O_RDONLY) = 3", 1e-6)
            at(pid, "read(3, \"\", " bytes ") = " bytes, time)
            at(pid, "close(3) = 0", 1e-6)
        }
        BEGIN {
            for (pid = 2; pid <= 600; pid++)
                at(pid < 4 ? 1 : pid < 10 ? 2 + pid % 2 : 4 + pid % 6, "fork() = " pid, 1e-6)
            for (i = 0; i < 9000; i++)
                use(10 + i % 500, "/data/" i (i % 1000 ? ".html" : ".h"), 65536, 1e-5)
            for (i = 0; i < 300; i++)
                use(598, "/etc/churned", 1, 1e-6)
            use(598, "/etc/slow", 1, 0.5)
            at(599, "execve(\"/bin/giant\", [\"giant\"], NULL) = 0", 1e-6)
            at(599, "access(\"/etc/wanted\", R_OK) = -1 EACCES (Permission denied)", 1e-6)
            at(599, "openat(AT_FDCWD, \"/data/big\", O_RDONLY) = 3", 1e-6)
            for (i = 0; i < 100; i++)
                at(599, "pread64(3, \"\", 65536, " i * 37 % 100 * 65536 ") = 65536", 1e-5)
        }' >log
}

test_keeps_the_leaders_of_a_crowded_trace() {
    write_crowded_log
    trace --replay log
    browse crowd
    assert_has seen \
        'SEEN files are cut: true' \
        'SEEN most opens: /etc/churned' \
        'SEEN most time: /etc/slow' \
        'SEEN finding leads to: /etc/churned, open' \
        'SEEN its users: 598.' \
        'SEEN by pattern: only .h files' \
        'SEEN by type: 0' \
        'SEEN largest process: giant, in view' \
        'SEEN its files: /data/big' \
        'SEEN its failures: /etc/wanted' \
        'SEEN offsets: 0 37 74 11'
}

test_tooltips_describe_what_is_under_the_pointer() {
    write_log
    stctrace --replay log --out out
    browse pointer
    assert_has seen \
        'SEEN bar, left and right: 0 0' \
        'SEEN write with all shown: 1 write' \
        'SEEN write with reads shown: nothing'
}

test_suits_a_phone_and_weak_eyes() {
    stctrace --out out --title 'A title of many words that no phone has room for on one line' -- \
        sh -c 'dd if=/dev/zero of=a-file-with-a-name-that-is-longer-than-most bs=1 count=2000; :'
    browse phone 390
    assert_has seen \
        'SEEN page overflows: false' \
        'SEEN broken words: 0' \
        'SEEN tables with no number in view: 0' \
        'SEEN zeros are legible: true true' \
        'SEEN theme is kept: true'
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

test_figures_show_what_the_blocks_hide() {
    awk 'BEGIN {
        for (i = 0; i < 12000; i++)
            printf "pread64(3</d/t>, \"\", 4096, %d) = 4096\n", i * 7919 % 12000 * 4096
        for (i = 0; i < 12000; i += 6)
            printf "pwrite64(3</d/t>, \"\", 4096, %d) = 4096\n", i * 7919 % 12000 * 4096
    }' >log
    env PATH=/nowhere "$STCTRACE" --replay log --policies lru --out out --figures svg
    assert_has out/blkdf1.gp 'writes: 2,000 of 12,000 blocks'
    assert_lines <(sed -n '/^# writes/,$p' out/blkdf1.dat | awk '/^[0-9]/ && $2 > 0.2')
    assert_has out/blkdf3.gp 'Cache size (MiB)'
    assert "$(grep -v '^#' out/offsets.dat | sort -k2nr | awk 'NR == 1 { print $2 }')" -gt 48000000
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
