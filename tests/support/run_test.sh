#!/bin/bash
# run_test.sh SUITE NAME: runs test_NAME of tests/e2e/SUITE.sh. helpers.sh says how to write one.
# It starts in an empty folder, and leaves there a file `failed` or `skipped` if the test was.
set -Eeuo pipefail
shopt -s inherit_errexit

harness=$PWD
mkdir bin work
ln -s "$STCTRACE" bin/stctrace
PATH=$harness/bin:$PATH
exec >>log 2>&1
cd work

# shellcheck source=tests/support/helpers.sh
source "$SOURCE/tests/support/helpers.sh"

show_end_of() {
    [[ ! -s $1 ]] || printf '%s\n' "--- the end of ${1##*/}:" "$(tail -c 3000 "$1")"
}

conclude() {
    local status=$? job
    trap - ERR
    set +e
    eval "$exit_actions"
    for job in $(jobs -rp) $(jobs -sp); do
        kill -KILL "$job"
    done
    ((status == 0)) || [[ -e $harness/failed ]] || echo "status $status" >"$harness/failed"
    [[ -e $harness/failed ]] || return 0
    {
        show_end_of "$harness/work/err"
        show_end_of "$harness/log"
    } >>"$harness/failed"
}

trap 'fail "status $? from: $BASH_COMMAND"' ERR
trap conclude EXIT

# shellcheck source=/dev/null
source "$SOURCE/tests/e2e/$1.sh"
if declare -F setup >/dev/null; then
    setup
fi
"test_$2"
