# --compare and --fail-if. Most runs are logs, so that their names and counts are fixed.
# shellcheck disable=SC2016 # The scripts are for another shell to expand.

setup() {
    need jq
}

# reads PATH BYTES [TIMES]
reads() {
    local i
    echo "$pid openat(AT_FDCWD, \"$1\", O_RDONLY) = 3"
    for ((i = 0; i < ${3:-1}; i++)); do
        echo "$pid pread64(3, \"\"..., $2, 0) = $2"
    done
    echo "$pid close(3) = 0"
}

# makes PATH [BYTES]
makes() {
    echo "$pid openat(AT_FDCWD, \"$1\", O_WRONLY|O_CREAT|O_EXCL, 0600) = 3"
    echo "$pid write(3, \"\"..., ${2:-9}) = ${2:-9}"
    echo "$pid close(3) = 0"
}

# scratch PATH [BYTES]
scratch() {
    makes "$@"
    echo "$pid unlink(\"$1\") = 0"
}

pid=4100

compare() {
    stctrace --compare "${1:-old}" "${2:-new}" --out cmp >said
}

# assert_changed SECTION [NAME...]: just these, in this order.
assert_changed() {
    assert_lines <(jq -r ".$1[].name" cmp/comparison.json) "${@:2}"
}

assert_equal() {
    compare "$@"
    assert_changed files
    assert "$(jq .equal cmp/comparison.json)" = true
    assert_has said 'No change: every count is equal.'
}

test_the_largest_change_comes_first() {
    { reads /d/same 50; reads /d/a/small 10; reads /d/a/large 900000; reads /d/gone 5000; } >old
    { reads /d/same 50; reads /d/a/small 11; reads /d/a/large 100000; reads /e/come 50000; } >new
    compare
    assert_changed files /d/a/large /e/come /d/gone /d/a/small
    assert_changed folders /d/ /d/a/
    assert_changed calls pread64
    assert_has said 'The largest change: read 884 KiB -> 147 KiB (-83%).' \
        '/d/a/large: read 879 KiB -> 97.7 KiB (-89%)' '/e/come (new): ' '/d/gone (gone): '
    assert_lacks said /d/same
    assert "$(jq -c .totals.bytes_read cmp/comparison.json)" = '{"old":905060,"new":150061}'
}

test_one_byte_is_a_change() {
    reads /d/a 900000000 >old
    reads /d/a 900000001 >new
    compare
    assert_has said '858 MiB -> 858 MiB (+1 B)'
    assert "$(jq .equal cmp/comparison.json)" = false
}

test_it_leads_with_the_finding_that_went_away() {
    need sqlite3
    sqlite3 db 'create table t(id integer primary key, v);
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
        insert into t select i, zeroblob(150) from n'
    for pages in 50 2000; do
        stctrace --record "$pages" -- sqlite3 db "pragma cache_size = $pages;
            with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
            select sum(length(v)) from n join t on id = i * 7919 % 20000 + 1" >/dev/null
    done
    compare 50 2000
    assert_has <(sed -n 2p said) 'Went away (re-reading)' "$PWD/db"
    assert_has said 'noisy'
    assert "$(jq -r '.findings[0].change' cmp/comparison.json)" = went
    compare 2000 50
    assert_has <(sed -n 2p said) 'New (re-reading)'
}

test_a_finding_that_stays_is_better_or_worse() {
    reads /d/a 4096 2000 >old
    reads /d/a 4096 1000 >new
    compare
    assert_has said 'Better (re-reading)' '2,000 times over. Now: '
    compare new old
    assert_has said 'Worse (re-reading)'
}

test_two_runs_of_one_build_in_two_places_are_equal() {
    for place in first second/deeper; do
        mkdir -p "$place"
        echo 'int main(void) { return 0; }' >"$place/m.c"
        env -C "$place" stctrace --out "$PWD/${place%/*}.report" -- \
            sh -c '/usr/bin/cc -o m m.c; t=$(mktemp -d); cat m /proc/$$/comm >$t/copy; rm -r $t' 2>err
    done
    compare first.report second.report
    # With addresses drawn at random, a compiler may need one mapping more or less.
    assert_changed files
    assert_has said "folder $PWD/first is taken for the new run's $PWD/second/deeper"
}

test_a_folder_a_recording_and_its_replay_are_equal() {
    stctrace --stacks --out live --record run.stc -- sh -c 'cat /etc/passwd | sort' >/dev/null 2>err
    assert_equal live run.stc
}

test_made_up_names_match() {
    {
        scratch /tmp/ccA1b2C3.s; scratch /tmp/ccabcdef.o; scratch /w/sedxyzabc; scratch /w/db-journal
        scratch /tmp/go-build12345/b001/x.a; makes /w/tmp.kjhgfdsaqw; makes /w/log.4100
        makes /k/out.aungtn; makes /w/run-20240101-101500.txt; reads /tmp/qwertyui/in 5; reads /proc/4100/task/4100/stat 5
        reads /store/3f2a9c1b7d-lib/so 5; reads /run/lock.4100 5
    } >old
    pid=987
    {
        scratch /tmp/ccZZ9yy8.s; scratch /tmp/cc00aaBB.o; scratch /w/sed0Ab1Cd; scratch /w/db-journal
        scratch /tmp/go-build987654321/b001/x.a; makes /w/tmp.Aa0Bb1Cc2D; makes /w/log.987
        makes /k/out.X1y2Z3; makes /w/run-20240102-090000.txt; reads /tmp/asdfghjk/in 5; reads /proc/987/task/987/stat 5
        reads /store/77e0b5a4c2-lib/so 5; reads /run/lock.987 5
    } >new
    assert_equal
}

test_a_change_in_temporary_files_is_shown_under_their_pattern() {
    { scratch /tmp/ccA1b2C3.s 100; scratch /tmp/sortQ1w2E3 100; } >old
    { scratch /tmp/ccZZ9yy8.s 100; scratch /tmp/sortR4t5Y6 900; scratch /tmp/sortU7i8O9 900; } >new
    compare
    assert_changed files '/tmp/sort*'
    assert_has said '/tmp/sort* (1 -> 2 files): '
}

test_names_that_somebody_chose_do_not_match() {
    { reads /d/alpha.bin 5; reads /d/shard-1 5; makes /d/left.out; scratch /d/db-journal; } >old
    { reads /d/gamma.bin 5; reads /d/shard-2 5; makes /d/next.out; scratch /d/db-wal; } >new
    compare
    assert "$(jq '.files | length' cmp/comparison.json)" = 8
    assert_has said 'The totals are equal, but not the files'
}

test_two_checkouts_match() {
    { reads /ci/old/src/a.c 5; reads /ci/old/src/b.c 5; reads /ci/old/Makefile 5; } >old
    { reads /ci/x/new/src/a.c 5; reads /ci/x/new/src/b.c 50; reads /ci/x/new/Makefile 5; } >new
    compare
    assert_changed files '/ci/{old => x/new}/src/b.c'
}

test_call_sites_match_although_lines_move() {
    # site FUNCTION LINE BYTES
    site() {
        echo "7 read(0, \"\"..., $3) = $3"
        echo " > /bin/p($1+0x1) [0x$2] /src/p.c:$2"
    }
    { site moved 10 5; site kept 20 5; site kept 21 5; site grown 30 5; } >old
    { site moved 12 5; site kept 20 5; site kept 21 70; site grown 32 900; } >new
    compare
    assert_changed call_sites 'grown (p.c)' 'kept (p.c:21)'
    reads /d/a 5 >new
    compare
    assert_has said 'Call sites are not compared: the new run has no call_sites.csv.'
}

test_a_folder_with_other_columns_and_keys() {
    reads /d/a 100 >old.log
    reads /d/a 300 >new
    stctrace --out old --replay old.log 2>err
    printf 'later,bytes_read,path\r\n"x,""y""",100,/d/a\r\n' >old/files.csv
    jq '{generator, bytes_read}' old/summary.json >summary
    mv summary old/summary.json
    rm old/{syscalls,threads,processes}.csv
    compare
    assert_has said '/d/a: read 100 B -> 300 B (+200%)' 'Calls are not compared' 'two versions'
    assert "$(jq -c '.totals | keys' cmp/comparison.json)" = '["bytes_read"]'
    exits 1 stctrace --compare old new --fail-if 'syncs>+0' >said 2>err
    assert_has err 'old has no figure for syncs'
}

test_names_stay_text() {
    reads /d/a 5 >old
    reads '/d/<script>alert(1)</script>,\"\33[31m\n\377' 5 >new
    compare
    assert_has said '\x1b[31m\n\xff'
    assert_has cmp/comparison.html '/d/&#60;script&#62;'
    assert_lacks cmp/comparison.html '<script>alert'
    iconv -f UTF-8 -t UTF-8 cmp/comparison.{json,html} >/dev/null
}

test_what_is_no_run_gets_one_line() {
    reads /d/a 5 >log
    stctrace --out good --replay log 2>err
    mkdir empty foreign
    echo '{}' >foreign/summary.json
    echo words >text
    cp -r good short
    truncate -s -5 short/files.csv
    cp -r good broken
    truncate -s 99 broken/summary.json
    refuses 1 'empty is not a report folder' stctrace --compare good empty
    refuses 1 'foreign is not a report folder' stctrace --compare foreign good
    refuses 1 'short/files.csv is damaged' stctrace --compare good short
    refuses 1 'broken/summary.json is damaged' stctrace --compare good broken
    refuses 1 'cannot open absent' stctrace --compare good absent
    refuses 1 'text is no strace log' stctrace --compare text good
    refuses 1 'takes two runs' stctrace --compare good
    refuses 1 'one output' stctrace --compare good good --timeline t.json
    refuses 1 'cannot change the report' stctrace --compare good log --exclude /d
    exits 1 stctrace --compare good good --out text/below >said 2>err
    assert_has err 'cannot create'
}

# limit STATUS LIMIT
limit() {
    exits "$1" stctrace --compare old new --fail-if "$2" >said 2>err
}

test_limits_are_exact() {
    reads /d/a 1000 >old
    { reads /d/a 1000; reads /d/b 100; } >new
    limit 0 'bytes_read>+10%'
    limit 3 'bytes_read>=+10%'
    limit 3 'bytes_read>+9.9%'
    assert_has err "'bytes_read>+9.9%' holds: bytes_read went 1000 B -> 1.07 KiB (+10%)" '/d/b 0 B -> 100 B'
    assert_lacks err /d/a
    limit 0 'bytes_read>1100'
    limit 3 'bytes_read > 1K'
    assert_has err 'by file: /d/a 1000 B, /d/b 100 B'
    limit 0 'bytes_read>+100'
    limit 3 'bytes_read>+99'
    limit 0 'bytes_read<-1%'
    limit 3 'bytes_read<2k'
    limit 0 'syncs>+0%'
    limit 0 'findings>0'
    limit 0 'syscalls.fsync>0'
    limit 3 'syscalls.pread64.bytes>1099'
    limit 3 'cache.best_hit_ratio<0.5'
    limit 1 'duration_ns>1s'
    assert_has err 'cannot be checked: new has no figure for duration_ns'
}

test_each_limit_that_holds_is_named() {
    reads /d/a 4096 2000 >log
    exits 3 stctrace --replay log --out out --fail-if 'calls>10' --fail-if 'syncs>0' \
        --fail-if 'findings>0' 2>err
    assert "$(matching err 'fail-if')" = 2
    assert_has err 'by call: pread64 2,000' 're-reading: /d/a'
    assert -s out/report.html
}

test_the_commands_own_failure_comes_first() {
    head -c 1M /dev/zero >data
    exits 0 trace --fail-if 'bytes_read>2M' --fail-if 'duration_ns>100min' -- cp data copy 2>err
    exits 3 trace --fail-if 'bytes_read>1M' -- cp data copy 2>err
    assert_has err "by file: $PWD/data 1 MiB"
    exits 7 trace --fail-if 'bytes_read>1M' -- sh -c 'cp data copy; exit 7' 2>err
    assert_has err holds
    exits 143 trace --fail-if 'calls>0' -- sh -c 'kill $$' 2>err
    exits 127 trace --fail-if 'calls>0' -- ./absent 2>err
    exits 3 stctrace --record run.stc --fail-if 'bytes_written>1K' -- cp data copy 2>err
    assert "$(lines err)" = 1
}

test_a_bad_limit_is_refused_before_the_command_runs() {
    refuses 1 'bytes is no key' trace --fail-if 'bytes>1' -- touch ran
    refuses 1 'syscalls.raed is no key' trace --fail-if 'syscalls.raed>1' -- touch ran
    refuses 1 'does not count' trace --fail-if 'syscalls.futex>1' -- touch ran
    refuses 1 'title is not a number' trace --fail-if 'title>1' -- touch ran
    refuses 1 'in quotes' trace --fail-if calls -- touch ran
    refuses 1 'goes with --compare' trace --fail-if 'calls>+10%' -- touch ran
    for value in '' x 10% 1.2.3 1e9 nan 5s '1 K'; do
        refuses 1 'the value must be' trace --fail-if "calls>$value" -- touch ran
    done
    assert ! -e ran
    assert ! -e out
}
