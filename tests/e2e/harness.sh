# The helpers themselves: one that could not fail would hide the failures of every other test.

# run_alone BODY: as the only test of a checkout of its own. The verdict is left in `trial`.
run_alone() {
    rm -rf trial
    mkdir -p trial checkout/tests/e2e
    ln -sfn "$SOURCE/tests/support" checkout/tests/support
    printf '%s\n' 'test_it() {' "$1" '}' >checkout/tests/e2e/only.sh
    env -C trial SOURCE="$PWD/checkout" "$SOURCE/tests/support/run_test.sh" only it || true
}

fails() {
    run_alone "$1; true"
    grep -q '^tests/e2e/only.sh:2: ' trial/failed || fail "no failure at its line for: $1"
}

test_a_failed_command_is_noticed_wherever_it_is() {
    fails false
    fails 'false | true'
    fails ': "$(false)"'
    fails 'cat <(false)'
    fails 'inner() { false; true; }; inner'
    fails 'if (fail why); then :; fi'
}

test_each_assertion_can_fail() {
    fails 'assert 1 = 2'
    fails 'assert "" -lt 2'
    fails 'exits 1 true'
    fails 'refuses 1 a sh -c "echo b >&2; exit 1"'
    fails 'refuses 1 a sh -c "echo a >&2; echo a >&2; exit 1"'
    fails 'says_ok echo no'
    fails 'says_ok sh -c "echo ok; exit 1"'
    fails 'assert_has <(echo abc) a "*"'
    fails 'assert_lacks <(echo abc) x b'
    fails 'assert_lacks absent x'
    fails 'assert_lines <(printf a) a'
    fails 'assert_lines <(echo)'
    fails 'assert_lines <(columns absent.csv a)'
    fails 'echo a,b >t.csv; : "$(cell t.csv a)"'
    fails 'echo a,b >t.csv; assert_lines <(columns t.csv c)'
    fails 'mkdir out; echo {} >out/summary.json; : "$(summary stops)"'
}

test_a_skip_has_its_reason_and_ends_the_test() {
    run_alone 'need no-such-program; false'
    assert ! -e trial/failed
    assert_has trial/skipped 'this needs no-such-program'
}

test_columns_are_found_by_name() {
    printf '%s\n' id,path,size '1,"/a,""b""' 'c",10' 2,/d/e,010 3,/e,10 >t.csv
    assert_lines <(columns t.csv size=10 path id) '/a,"b"' c,1 /e,3
    assert_lines <(columns t.csv path~/e id) 2 3
}

test_a_number_that_only_equals_an_id_is_not_masked() {
    mask_ids '5840|8192' >masked <<'END'
read(3, ""..., 8192) = 5840
newfstatat(3, "", {st_size=5840, st_blksize=8192}, 0) = 0
tgkill(5840, 8192, SIGUSR1) = 0
wait4(-1, NULL, 0, NULL) = 8192
kill(58400, 0) = 0
END
    assert_same - masked <<'END'
read(3, ""..., 8192) = 5840
newfstatat(3, "", {st_size=5840, st_blksize=8192}, 0) = 0
tgkill(PID, PID, SIGUSR1) = 0
wait4(-1, NULL, 0, NULL) = PID
kill(58400, 0) = 0
END
}
