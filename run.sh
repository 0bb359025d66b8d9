#!/bin/bash
# Installs what is missing, builds stctrace and runs it, with the flags of strace-analysis's script.
set -euo pipefail

root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=${STCTRACE_BUILD:-build}

usage() {
    cat <<'END'
Usage: ./run.sh                                         trace a small bundled workload
       ./run.sh -i LOG -o DIR [options]                 analyse an strace log
       ./run.sh [-i LOG] -o DIR -s "COMMAND" [options]  trace COMMAND, and write LOG if named
       ./run.sh --test                                  run the tests

  -i, --input LOG        the log to read; with -s, the log to write
  -o, --output DIR       the report folder (stctrace-NAME-DATE-TIME)
  -s, --strace COMMAND   the command to trace, quoted as for a shell
  -t, --title TITLE      the title of the report and figures
  -b, --blocksize SIZE   a power of two from 512 (4096)
  -f, --file             accepted; the file analysis always runs
  -h, --help             print this text

Each form first installs the Debian packages that it lacks, and builds. For everything else,
see build/stctrace --help.
END
}

refuse() {
    echo "run.sh: $*; see ./run.sh --help" >&2
    exit 1
}

parse_arguments() {
    while (($#)); do
        case $1 in
        -h | --help) usage && exit ;;
        --test) testing=yes ;;
        -f | --file) ;;
        -f[!-]*) set -- "$1" "-${1:2}" "${@:2}" ;;
        -[iostb]?*) set -- "$1" "${1:0:2}" "${1:2}" "${@:2}" ;;
        --input=* | --output=* | --strace=* | --title=* | --blocksize=*)
            set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}"
            ;;
        -[iostb] | --input | --output | --strace | --title | --blocksize)
            (($# > 1)) || refuse "$1 needs a value"
            take_value "$1" "$2"
            shift
            ;;
        -*) refuse "unknown option $1" ;;
        *) refuse "unexpected word '$1'; a command goes in quotes after -s" ;;
        esac
        shift
    done
}

take_value() {
    [[ $2 =~ [^[:space:]] || $1 == -t || $1 == --title ]] || refuse "$1 needs a value"
    case $1 in
    -i | --input) log=$2 ;;
    -o | --output) folder=$2 ;;
    -s | --strace) command=$2 ;;
    -t | --title) options+=(--title "$2") ;;
    -b | --blocksize) options+=(--blocksize "$2") ;;
    esac
}

# A failed installation is not the end: make names any library that it cannot do without.
install_packages() {
    "$root/.packaging/packages.sh" install "$@" || true
}

run_make() {
    make -s -C "$root" -j"$(nproc)" BUILD="$build" "$@" </dev/null
}

build_quietly() {
    [[ -x $stctrace ]] || echo "Building stctrace" >&2
    run_make "$@" >/dev/null || exit 1
}

# Plain words are run as they are, so that no shell's own I/O is in the report.
split_command() {
    if [[ $command != *$'\n'* && ! $command =~ ^[[:space:]]*[[:alnum:]_]+= ]] &&
        bash -nc "words=($command)" 2>/dev/null; then
        set +u
        eval "words=($command)"
        set -u
    else
        words=(bash -c "$command")
    fi
}

trace_command() {
    local words calls
    split_command
    if [[ $log ]]; then
        # The second is in every program, and tells a replay that the list has left nothing out.
        calls=%report,set_tid_address
        options+=(-a1 -s0 -f -C -tt -v -yy -e "trace=$calls" -o "$log")
        mkdir -p -- "$(dirname -- "$log")"
    fi
    exec "$stctrace" "${options[@]}" -- "${words[@]}"
}

trace_example() {
    build_quietly example
    data=$(mktemp -d -t store.XXXX)
    trap 'rm -rf "$data"' EXIT
    "$stctrace" --title "A small key-value store" --stacks "${options[@]}" -- \
        "${stctrace%/*}/example/store" "$data"
}

testing='' log='' folder='' command='' options=(--tables --figures png)
parse_arguments "$@"
[[ $build == /* ]] && stctrace=$build/stctrace || stctrace=$root/$build/stctrace

if [[ $testing ]]; then
    (($# == 1)) || refuse "--test takes no other option"
    install_packages build run test
    build_quietly test-programs
    run_make test
    exit
fi

[[ $command || ! $log || $log == - || -e $log ]] || refuse "there is no log $log"
[[ ! $folder ]] || options+=(--out "$folder")
install_packages build run
build_quietly all
if [[ $command ]]; then
    trace_command
elif [[ $log ]]; then
    exec "$stctrace" "${options[@]}" --replay -- "$log"
else
    trace_example
fi
