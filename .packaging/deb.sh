#!/bin/bash
# deb.sh VERSION WORK OUT: makes a package in OUT of what is installed in WORK/debian/stctrace.
set -euo pipefail
umask 022

version=$1 out=$(realpath "$3")
cd "$2"
root=debian/stctrace
documents=$root/usr/share/doc/stctrace
maintainer="${DEBFULLNAME:-The stctrace authors} <${DEBEMAIL:-stctrace@example.invalid}>"

strip --strip-unneeded --remove-section=.comment $root/usr/bin/stctrace
gzip -9n $root/usr/share/man/man1/stctrace.1

{
    cat $documents/LICENSE
    printf '\nThe program embeds Chart.js, which is under these terms:\n\n'
    cat /usr/share/doc/libjs-chart.js/copyright
} >$documents/copyright
rm $documents/LICENSE

gzip -9n >$documents/changelog.gz <<END
stctrace ($version) unstable; urgency=medium

  * Release $version.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END

# dpkg-shlibdeps wants to be in a source package.
printf 'Source: stctrace\n\nPackage: stctrace\nArchitecture: any\n' >debian/control
mkdir $root/DEBIAN
depends=$(dpkg-shlibdeps -O $root/usr/bin/stctrace)
# Loaded on first use, so the program's headers do not name them.
depends+=", libcapstone$(pkg-config --modversion capstone | cut -d. -f1), libbpf1, libedit2, libncursesw6"

(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
cat >$root/DEBIAN/control <<END
Package: stctrace
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size $root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: gnuplot-nox | gnuplot, libstdc++6
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version})' libjs-chart.js)
Section: utils
Priority: optional
Description: system call tracer that shows a program's I/O and its cost
 stctrace starts a program, attaches to one or reads an strace log, and
 accounts for the I/O by file, process, call and block. It names costly
 habits, simulates caches and writes a report that works offline. It also
 prints strace's listing, with strace's options.
END

dpkg-deb --root-owner-group -Zxz --build $root "$out"
