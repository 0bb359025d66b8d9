# Figures that have to hold in a jail, a namespace, under a limit, and in other programs' hands.

need_namespaces() {
    unshare -rm true || skip "this needs user namespaces"
}

test_paths_in_a_chroot_lead_where_they_do_for_the_program() {
    need_namespaces
    mkdir -p jail/data/sub
    ln -s /data jail/via
    ln -s /data/cut jail/data/link
    unshare -r "${TRACE[@]}" --include '*/data/*' -- python3 -c 'import os
os.chroot("jail")
os.chdir("/data/sub")
def make(name): os.write(os.open("/via/" + name, os.O_CREAT | os.O_WRONLY), b"xyz")
for i in range(300):
    make("hot")
    os.unlink("/via/hot")
for name in "old", "above", "cut": make(name)
os.rename("/via/old", "../../via/new")
os.unlink("../../../../data/above")
os.truncate("/via/link", 1)'
    assert_lines <(columns out/files.csv path fate size | sed "s|^$PWD/jail/data/||" | sort | uniq -c |
        awk '{ print $1, $2 }') '1 above,removed,3' '1 cut,,1' '300 hot,removed,3' '1 new,renamed,3'
}

test_equal_paths_of_two_mount_namespaces_are_told_apart() {
    need_namespaces
    mkdir place
    head -c 3000 /dev/zero >place/data
    trace --include '*/place/*' -- sh -c 'cat place/data
        unshare -rm sh -c "mount -t tmpfs none place; head -c 700 /dev/zero >place/data"
        cat place/data' >/dev/null 2>err
    assert_lines <(columns out/files.csv mount_namespace bytes_read bytes_written fate) \
        0,6000,0, 1,0,700,
    assert_has err 'data in mount namespace 0' 'data in mount namespace 1'
}

test_a_file_and_its_btrfs_snapshot_keep_their_own_pages() {
    need mkfs.btrfs
    truncate -s 120M image
    mkfs.btrfs -q image
    mkdir volume
    unshare -m mount -o loop image volume || skip "this needs root, a loop device and btrfs"
    cat >look.py <<'END'
import mmap, os
original, snapshot = (mmap.mmap(os.open(name, 0), 0, prot=1) for name in ("live/data", "old/data"))
original.read(), snapshot[0]
os._exit(0)
END
    unshare -m sh -ec 'mount -o loop image volume; cd volume
        btrfs -q subvolume create live
        head -c 32M /dev/zero >live/data
        btrfs -q subvolume snapshot live old
        stctrace --out ../out -- python3 ../look.py'
    assert "$(file_figure live/data map_bytes_read)" = $((32 << 20))
    assert "$(file_figure old/data map_bytes_read)" -le $((4 << 20))
    assert "$(file_figure old/data sampled_resident_bytes | grep . || echo 0)" -le $((4 << 20))
}

test_a_proc_of_another_pid_namespace_is_refused() {
    need_namespaces
    ASAN_OPTIONS=detect_leaks=0 refuses 1 '/proc belongs to another pid namespace' \
        unshare -rpf stctrace touch ran
    assert ! -e ran
}

test_tee_and_vmsplice_are_counted() {
    cat >pipes.c <<'END'
#include <fcntl.h>
#include <unistd.h>
int main(void)
{
    char data[100] = "";
    int first[2], second[2];
    if (pipe(first) || pipe(second))
        return 1;
    for (int i = 0; i < 500; i++) {
        vmsplice(first[1], &(struct iovec){data, 100}, 1, 0);
        tee(first[0], second[1], 30, 0);
        vmsplice(first[0], &(struct iovec){data, 100}, 1, 0);
        vmsplice(second[0], &(struct iovec){data, 100}, 1, 0);
    }
}
END
    cc -D_GNU_SOURCE -o pipes pipes.c
    trace -yy -o log ./pipes
    stctrace --out again --replay log
    for report in out again; do
        assert_lines <(columns $report/files.csv type=pipe bytes_read bytes_written) \
            65000,50000 15000,15000
    done
}

test_starting_writeback_is_no_sync_in_the_export() {
    stctrace --export-fio io --replay - <<'END'
open("/d/a", O_WRONLY) = 3
sync_file_range(3, 0, 0, SYNC_FILE_RANGE_WRITE) = 0
sync_file_range(3, 0, 0, SYNC_FILE_RANGE_WRITE|SYNC_FILE_RANGE_WAIT_AFTER) = 0
END
    assert "$(matching io sync)" = 1
}

test_fio_replays_an_export_of_many_files() {
    need fio
    seq 3000 | awk '{ printf "open(\"/d/%d\", O_RDONLY) = 3\nread(3, \"\", 9) = 9\nclose(3) = 0\n", $1 }' |
        stctrace --export-fio io --replay -
    truncate -s 1M scratch.img
    fio --name=replay --read_iolog=io --replay_redirect=scratch.img >said
    assert_has said total=3000,
}

test_a_limit_on_file_size_is_named() {
    seq 20000 | sed 's|.*|read(3</d/a>, ""..., 4096) = 4096|' >log
    for output in '--out out' '--export-fio io' '--export-refs refs' '--timeline t.json' \
        '--record r' '--ctf ctf' '-o listing'; do
        echo "$output"
        # shellcheck disable=SC2086 # They are two words.
        { exits 1 prlimit --fsize=64 stctrace $output --replay log 2>&1; } | cat >err
        assert_has err 'File too large'
        assert_lacks err 'No space' 'no room'
    done
}

test_an_operator_can_be_probed() {
    need g++
    g++ -x c++ -o allocates - <<<'int main() { delete new int; delete[] new int[2]; }'
    stctrace --probe 'libstdc++:operator new[] PID' --probe 'libstdc++:operator new' ./allocates 2>err
    assert_has err 'operator new[]'
    assert "$(matching err 'operator new')" -ge 3
}
