#!/tools/busybox sh
# shellcheck shell=dash
# The first process of the guest of vm.sh. If it fails, the kernel panics and qemu ends.
set -e
/tools/busybox --install -s /tools
export PATH=/tools

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
while read -r module; do
    insmod "/modules/$module" 2>/dev/null || true # One for another processor is refused.
done </modules/order
mount -t ext4 /dev/vda /tmp
chmod 1777 /tmp

number=0
while read -r share; do
    mkdir -p "$share"
    mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 "share$number" "$share"
    number=$((number + 1))
done </shares

{ read -r source && read -r build && read -r filter; } </job
echo "Linux $(uname -r), as the user nobody"
cd /tmp
status=0
/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/env -i PATH=/usr/bin:/usr/sbin \
    HOME=/tmp STCTRACE="$build/stctrace" STCTRACE_BUILD="$build" TRACEES="$build/tests/tracees" \
    SOURCE="$source" "$build/tests/run" --color=never --filter "$filter" </dev/null 2>&1 ||
    status=$?
echo "The tests ended with status $status."
reboot -f
