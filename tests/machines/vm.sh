#!/bin/bash
# vm.sh BUILD FILTER [KERNEL.deb]: runs tests as an ordinary user on Debian's own kernel, under
# qemu. The guest has no network, and sees /usr, /etc, the checkout and the build read-only.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..") build=$(realpath "$1") filter=$2 package=${3-}
work=$build/vm root=$build/vm/initramfs
shares=(/usr /etc "$source" "$build")
PATH=$PATH:/usr/sbin

unpack_kernel() {
    [[ $package || ! -d $work/kernel ]] || return 0
    if [[ ! $package ]]; then
        (cd "$work" && apt-get download \
            "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')")
        package=$(echo "$work"/linux-image-*.deb)
    fi
    rm -rf "$work/kernel" "$work/unpacked"
    dpkg-deb -x "$package" "$work/unpacked"
    [[ -d $work/unpacked/lib ]] || ln -s usr/lib "$work/unpacked/lib"
    depmod -b "$work/unpacked" "$(basename "$work"/unpacked/lib/modules/*)"
    mv "$work/unpacked" "$work/kernel"
}

# Debian builds as modules all that the guest needs to see a file.
add_modules() {
    local release module
    release=$(basename "$work"/kernel/lib/modules/*)
    modprobe -d "$work/kernel" -S "$release" --show-depends -a \
        virtio_pci virtio_blk 9pnet_virtio 9p crc32c_generic ext4 |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do
            cp "$module" "$root/modules"
            echo "${module##*/}"
        done >"$root/modules/order"
}

make_initramfs() {
    rm -rf "$root"
    mkdir -p "$root"/{modules,tools,proc,sys,dev,tmp}
    ln -s usr/{bin,sbin,lib,lib32,lib64} "$root"
    cp "$(command -v busybox)" "$root/tools"
    cp "$source/tests/machines/init.sh" "$root/init"
    add_modules
    printf '%s\n' "${shares[@]}" >"$root/shares"
    printf '%s\n' "$source" "$build" "$filter" >"$root/job"
    (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs.cpio"
}

boot() {
    local i options=()
    for i in "${!shares[@]}"; do
        options+=(-virtfs
            "local,path=${shares[i]//,/,,},mount_tag=share$i,security_model=none,readonly=on,multidevs=remap")
    done
    rm -f "$work/disk"
    truncate -s 4G "$work/disk"
    mkfs.ext4 -q "$work/disk"
    # With a thread for each CPU, qemu can miss a change to code, and the guest hangs.
    # Unless it is told to, the guest does not trust the counter that the fast path needs.
    qemu-system-x86_64 -accel tcg,thread=single -cpu max -smp "${VM_CPUS:-2}" -m 2G -nic none -no-reboot \
        -display none -monitor none -serial stdio "${options[@]}" \
        -drive "file=${work//,/,,}/disk,format=raw,if=virtio,cache=unsafe" \
        -kernel "$work"/kernel/boot/vmlinuz-* -initrd "$work/initramfs.cpio" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable' </dev/null | sed -u 's/\r//g'
    rm "$work/disk"
}

mkdir -p "$work"
unpack_kernel
make_initramfs
boot | tee "$work/console"
grep -qx 'The tests ended with status 0.' "$work/console"
