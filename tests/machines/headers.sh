#!/bin/bash
# headers.sh glibc|musl SYSROOT FOLDER: fills FOLDER with links to all the headers that a machine
# with this C library would have, and no others. Those of the kernel are the sysroot's.
set -euo pipefail
library=$1 old=$2/usr/include folder=$3
multiarch=$(cc -print-multiarch)

[[ -e $old/linux/version.h ]] || {
    echo "set SYSROOT to a folder that has usr/include, such as that of sysroot_linux-64" >&2
    exit 1
}
rm -rf "$folder"
mkdir -p "$folder"
if [[ $library == glibc ]]; then
    ln -s "$(realpath "$old")"/* "$folder"
else
    cp -rs "/usr/include/${multiarch/gnu/musl}"/* "$folder"
    ln -s "$(realpath "$old")"/{linux,asm,asm-generic} "$folder"
    # Alpine has it in bsd-compat-headers.
    ln -s "$(realpath "$old")/sys/queue.h" "$folder/sys"
fi

"$(dirname "$0")/../../.packaging/packages.sh" providers build | xargs dpkg-query --listfiles |
    sed -nE "s#^(/usr/include/($multiarch/)?[^/]+)(/.*)?#\1#p" | sort -u |
    while read -r path; do
        [[ ${path##*/} == "$multiarch" || -e $folder/${path##*/} ]] || ln -s "$path" "$folder"
    done
# Those that libdw's and libbpf's include.
ln -sf /usr/include/{libelf,gelf}.h "$folder"
