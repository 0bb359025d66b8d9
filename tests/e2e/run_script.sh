# stand_in PATH: a script, from standard input.
stand_in() {
    cat <(echo '#!/bin/bash') - >"$1"
    chmod +x "$1"
}

# The package tools and make are stand-ins that note their arguments, so that no test installs or
# builds anything. Every package is installed, but for those in $MISSING.
setup() {
    mkdir bin
    PATH=$PWD/bin:$PATH
    stand_in bin/dpkg-query <<'END'
while read -r _ name _; do
    [[ " $MISSING " = *" $name "* ]] && state=config-files || state=installed
    echo $state $name $PROVIDED
done <"$SOURCE/.packaging/packages.txt"
END
    stand_in bin/apt-get <<<'echo "apt-get $*" >>called'
    stand_in bin/sudo <<<'echo sudo >>called; exec "$@"'
    stand_in bin/make <<<'echo "make $*" >>called; exit ${MAKE_STATUS:-0}'
    stand_in bin/id <<<'echo ${USER_ID:-0}'
    ln -s "$SOURCE/run.sh" .
    head -c 20000 /dev/zero >'my data'
}

test_traces_the_bundled_workload() {
    ./run.sh 2>err
    mv stctrace-store-* out
    assert_has err table.db 'blobs/ (' 'store --backup' 'of cache under lru'
    assert_lacks err Warning
    assert "$(file_figure /backup.db bytes_written)" = $(((16 << 20) + (400 << 15)))
    assert "$(file_figure /journal.log writes)" = 2400
    assert -s out/report.html
    assert -s out/0parse.csv
    assert -s out/blkdf2.gp
}

test_replays_a_log() {
    cat >'-a log' <<'END'
7 10:00:00.000001 openat(AT_FDCWD, "/x/y", O_RDONLY) = 3
7 10:00:00.000002 read(3, ""..., 8192) = 8192
END
    ./run.sh -i '-a log' -o 'a b' -f -t 'My title' -b 512
    assert "$(summary block_references 'a b')" = 16
    assert_has 'a b/summary.json' 'My title'
    ./run.sh --input=- --output piped --file --blocksize=1KB <'-a log'
    assert "$(summary block_references piped)" = 8
}

test_traces_a_command_without_a_shell() {
    assert "$(./run.sh -foout -s "od -v 'my data'" | wc -c)" -gt 20000
    assert "$(file_figure '/my data' bytes_read)" = 20000
    assert_lacks out/files.csv libtinfo
}

test_gives_a_pipeline_to_a_shell_and_passes_on_its_status() {
    exits 7 ./run.sh -o out -s 'cat my* | cat >copy; exit 7'
    assert "$(file_figure /copy bytes_written)" = 20000
}

test_writes_a_log_on_the_side_that_replays() {
    ./run.sh -i out/log -o out -s "dd 'if=my data' of=copy bs=1000"
    grep -Eq '^[0-9]+ +[0-9:]{8}\.[0-9]{6} read\(0</.*/my data>, ""\.{3}, 1000\) = 1000$' out/log
    assert_has <(tail -n 1 out/log) total
    ./run.sh -i out/log -o again
    assert "$(file_figure /copy bytes_written)" = 20000
    assert "$(file_figure /copy bytes_written again)" = 20000
}

test_the_log_on_the_side_has_copies_vectors_and_syncs() {
    ./run.sh -i log -o out -s "sh -c 'cp my* copy; sync copy; mv copy moved; rm my*'"
    ./run.sh -i log -o again 2>err
    assert_lacks err 'list of calls'
    for report in out again; do
        columns $report/files.csv path bytes_read bytes_written syncs fate |
            grep -E "^$PWD/(my|moved)" >$report.rows
    done
    assert_has out.rows /moved,0,20000,1,renamed
    assert_same out.rows again.rows
}

test_the_log_on_the_side_has_the_failures() {
    exits 1 ./run.sh -i log -o out -s 'cat absent'
    ./run.sh -i log -o again
    assert_has again/failures.csv "ENOENT,$PWD/absent"
    assert_same <(columns out/failures.csv call error path count) \
        <(columns again/failures.csv call error path count)
    assert "$(summary calls)" = "$(summary calls again)"
}

test_refuses_bad_arguments_before_any_work() {
    refuses 1 'unknown option --bogus' ./run.sh --bogus
    refuses 1 '-o needs a value' ./run.sh -o
    refuses 1 '-s needs a value' ./run.sh -s ' '
    refuses 1 'unknown option -l' ./run.sh -s ls -l
    refuses 1 'in quotes' ./run.sh -s cat file
    refuses 1 'no log absent' ./run.sh -i absent -o out
    refuses 1 'no other option' ./run.sh --test -o out
    assert_has <(./run.sh --help) --blocksize
    assert ! -e called
}

test_installs_only_what_the_form_lacks() {
    local -x MISSING='libdw-dev libcriterion-dev clang-tidy'
    ./run.sh -o out -s true 2>err
    assert_has err $'packages: libdw-dev\n'
    assert_has called $'--no-remove libdw-dev\n'
    assert_lacks called sudo

    USER_ID=1000 ./run.sh --test
    assert_has called $'sudo\napt-get' $'--no-remove libdw-dev libcriterion-dev\n' $' test\n'
}

test_takes_a_package_that_provides_another() {
    MISSING=gnuplot-nox PROVIDED='gnuplot (= 5), gnuplot-nox' ./run.sh --test
    assert_lacks called apt-get
}

test_names_the_packages_of_other_systems() {
    mkdir bare
    for tool in awk bash cut dirname grep; do
        ln -s "$(command -v $tool)" bare
    done
    while read -r manager words; do
        stand_in "bare/$manager" <<<'exit 1'
        PATH=$PWD/bare "$SOURCE/.packaging/packages.sh" install build run 2>err
        assert_has err "  $manager " "$words"
        assert_lacks err 'also needs'
        rm "bare/$manager"
    done <<'END'
dnf capstone-devel elfutils-devel
apk musl-dev linux-headers
pacman capstone libelf
END
}

test_stops_when_the_build_fails() {
    MAKE_STATUS=2 exits 1 ./run.sh -o out -s 'touch ran'
    assert ! -e ran
}

test_make_names_the_package_of_a_missing_library() {
    stand_in finder <<<'[ "$2" != jansson ]'
    rm bin/make
    exits 2 make -C "$SOURCE" BUILD="$PWD/b" PKG_CONFIG="$PWD/finder" 2>err
    assert_has err $'apt-get install libjansson-dev\n'
    assert_lacks err error:
}
