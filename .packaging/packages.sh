#!/bin/bash
# packages.sh install USE...   installs the Debian packages of packages.txt that are missing
# packages.sh check USE...     fails, naming the packages, unless pkg-config finds the libraries
# packages.sh libraries USE... prints the libraries' names for pkg-config
# packages.sh providers USE... prints the packages that have libraries
set -euo pipefail

table=$(dirname "${BASH_SOURCE[0]}")/packages.txt
others=${table%/*}/other_systems.txt

say() {
    echo "$*" >&2
}

# Prints "PACKAGE LIBRARY" for each package of these uses.
rows() {
    awk -v uses=" $* " 'NF && index(uses, " " $1 " ") && !seen[$2]++ { print $2, $3 }' "$table"
}

# With what they provide: gnuplot-qt stands in for gnuplot-nox, and the two conflict.
installed() {
    dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ', ' '\n'
}

# Prints the command that installs these Debian packages, or their like, on this system.
install_command() {
    local managers=('dnf install' 'apk add' 'pacman -S --needed') i
    command -v apt-get >/dev/null || for i in "${!managers[@]}"; do
        command -v "${managers[i]%% *}" >/dev/null || continue
        awk -v wanted=" $* " -v column=$((i + 2)) -v line="${managers[i]}" '
            index(wanted, " " $1 " ") && $column != "-" { line = line " " $column }
            END { gsub(",", " ", line); print line }' "$others"
        return
    done
    echo "apt-get install $*"
}

# Without dpkg, only a library or a compiler that is missing shows that something is.
advise() {
    local package unnamed=() packages=()
    if (($# == 2)) && [[ $1 == build && $2 == run ]] && check_libraries build 2>/dev/null &&
        command -v cc >/dev/null && command -v make >/dev/null; then
        return
    fi
    mapfile -t packages < <(rows "$@" | cut -d' ' -f1)
    say "This system has no apt-get, so nothing is installed for you. As root, run this or its like:"
    say "  $(install_command "${packages[@]}")"
    for package in "${packages[@]}"; do
        grep -q "^$package " "$others" || unnamed+=("$package")
    done
    ((${#unnamed[@]} == 0)) || say "It also needs its like of Debian's ${unnamed[*]}"
}

install_missing() {
    local wanted missing as_root=()
    wanted=$(rows "$@" | cut -d' ' -f1)
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        advise "$@"
        return
    fi
    mapfile -t missing < <(grep -vxFf <(installed) <<<"$wanted")
    ((${#missing[@]})) || return 0

    if [[ $(id -u) != 0 ]]; then
        as_root=(sudo)
        if ! command -v sudo >/dev/null; then
            say "Packages are missing, and there is no sudo. As root, run:"
            say "  apt-get install ${missing[*]}"
            return 1
        fi
    fi
    say "Installing Debian packages${as_root:+ through sudo}: ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0)
    # One source that is out of reach need not be the one that has these packages.
    "${apt[@]}" update </dev/null >&2 || true
    if ! "${apt[@]}" install -y --no-install-recommends --no-remove "${missing[@]}" \
        </dev/null >/dev/null; then
        say "That failed. As root, run: apt-get install ${missing[*]}"
        return 1
    fi
}

check_libraries() {
    local package library libraries=() packages=()
    while read -r package library; do
        if [[ $library ]] && ! "${PKG_CONFIG:-pkg-config}" --exists "$library" 2>/dev/null; then
            libraries+=("$library")
            packages+=("$package")
        fi
    done < <(rows "$@")
    ((${#packages[@]})) || return 0
    command -v "${PKG_CONFIG:-pkg-config}" >/dev/null || packages+=(pkgconf)
    say "pkg-config cannot find ${libraries[*]}. As root, run: $(install_command "${packages[@]}")"
    return 1
}

case ${1-} in
install) install_missing "${@:2}" ;;
check) check_libraries "${@:2}" ;;
libraries) rows "${@:2}" | cut -d' ' -f2 ;;
providers) rows "${@:2}" | awk '$2 { print $1 }' ;;
*)
    say "usage: packages.sh install|check|libraries|providers USE..."
    exit 1
    ;;
esac
