# What the model makes of logs that leave things out.

# Of the log on standard input.
analyse() {
    cat >log
    trace --tables --replay log
}

# An access is "op offset length path#n", where n tells apart the files of one path.
assert_accesses() {
    local -A name_of files_at
    local op offset length id path
    columns out/2fileref.csv op offset length inode | while IFS=, read -r op offset length id; do
        if [[ ! -v name_of[$id] ]]; then
            path=$(cell out/files.csv "id=$id" path)
            files_at[$path]=$((${files_at[$path]:-0} + 1))
            name_of[$id]=$path#${files_at[$path]}
        fi
        echo "$op $offset $length ${name_of[$id]}"
    done >accesses
    assert_lines accesses "$@"
}

# stat_of INODE LINKS SIZE
stat_of() {
    echo "{st_dev=makedev(0x8, 0), st_ino=$1, st_mode=S_IFREG|0644, st_nlink=$2, st_size=$3}"
}

test_an_unknown_working_directory_is_a_dot() {
    analyse <<'END'
chdir("sub") = 0
open("../../a", O_RDONLY) = 3
open("b", O_RDONLY) = 4
read(3, ""..., 5) = 5
read(4, ""..., 6) = 6
END
    assert_accesses 'read 0 5 ./../a#1' 'read 0 6 ./sub/b#1'
}

test_the_working_directory_is_learnt_late() {
    analyse <<'END'
open("a", O_WRONLY|O_CREAT|O_TRUNC, 0600) = 3
write(3, ""..., 5) = 5
openat(AT_FDCWD</home/d>, "a", O_WRONLY|O_APPEND) = 4</home/d/a>
write(4</home/d/a>, ""..., 6) = 6
END
    assert_accesses 'write 0 5 /home/d/a#1' 'write 5 6 /home/d/a#1'
    assert "$(summary assumed_offsets)" = 0
}

test_a_late_start_assumes_offsets_until_a_seek() {
    analyse <<'END'
read(7</d/a>, ""..., 10) = 10
read(7</d/a>, ""..., 10) = 10
lseek(7</d/a>, 0, SEEK_CUR) = 520
read(7</d/a>, ""..., 10) = 10
read(8, ""..., 9) = 9
END
    assert_accesses 'read 0 10 /d/a#1' 'read 10 10 /d/a#1' 'read 520 10 /d/a#1'
    assert "$(summary assumed_offsets)" = 2
    assert_has out/summary.json '9 B went through descriptors'
    assert "$(file_figure '<fd 8>' type)" = unknown
}

test_an_append_takes_the_size_from_wherever_it_shows() {
    analyse <<'END'
open("/a", O_WRONLY|O_APPEND) = 3
write(3, ""..., 1) = 1
stat("/b", {st_mode=S_IFREG|0644, st_size=70, ...}) = 0
open("/b", O_WRONLY|O_APPEND) = 4
write(4, ""..., 2) = 2
open("/c", O_RDWR|O_APPEND) = 5
read(5, ""..., 4096) = 80
write(5, ""..., 3) = 3
access("/d", F_OK) = -1 ENOENT (No such file or directory)
open("/d", O_WRONLY|O_CREAT|O_APPEND, 0600) = 6
write(6, ""..., 4) = 4
END
    assert_accesses 'write 0 1 /a#1' 'write 70 2 /b#1' 'read 0 80 /c#1' 'write 80 3 /c#1' \
        'write 0 4 /d#1'
    assert "$(summary assumed_offsets)" = 1
}

test_a_name_overrules_a_descriptor_whose_close_was_missed() {
    analyse <<'END'
read(3</a>, ""..., 5) = 5
read(3</b>, ""..., 6) = 6
read(3<TCP:[127.0.0.1:80->127.0.0.1:4000]>, ""..., 7) = 7
read(3<pipe:[7]>, ""..., 8) = 8
END
    assert_accesses 'read 0 5 /a#1' 'read 0 6 /b#1'
    assert "$(cell out/files.csv type=socket bytes_read)" = 7
    assert "$(cell out/files.csv type=pipe bytes_read)" = 8
}

test_a_missed_rename_or_unlink_shows_in_the_names() {
    analyse <<'END'
close(9</x>) = 0
open("/tmp", O_WRONLY|O_CREAT, 0600) = 3</tmp>
write(3</tmp>, ""..., 5) = 5
write(3</a>, ""..., 6) = 6
close(3</a>(deleted)) = 0
open("/a", O_WRONLY|O_CREAT, 0600) = 3</a>
write(3</a>, ""..., 7) = 7
END
    assert_accesses 'write 0 5 /a#1' 'write 5 6 /a#1' 'write 0 7 /a#2'
}

test_tasks_with_no_clone_borrow_descriptors() {
    analyse <<'END'
strace: Process 10 attached
strace: Process 11 attached
10 open("/a", O_RDONLY) = 3
10 read(3, ""..., 5) = 5
11 read(3, ""..., 6) = 6
10 read(3, ""..., 7) = 7
END
    assert_accesses 'read 0 5 /a#1' 'read 5 6 /a#1' 'read 11 7 /a#1'
    assert_has out/summary.json 'The file is assumed for 1 of the calls'
}

test_processes_taken_for_threads_keep_their_own_files() {
    analyse <<'END'
10 dup2(1</out>, 2</out>) = 2</out>
10 close(9</x>) = 0
10 open("/a", O_RDONLY) = 3</a>
10 read(3</a>, ""..., 5) = 5
11 open("/b", O_RDONLY) = 3</b>
10 read(3</a>, ""..., 6) = 6
10 close(3</a>) = 0
11 read(3</b>, ""..., 7) = 7
END
    assert_accesses 'read 0 5 /a#1' 'read 5 6 /a#1' 'read 0 7 /b#1'
    assert "$(summary assumed_offsets)" = 0
}

test_an_inherited_descriptor_is_shared_by_the_children() {
    analyse <<'END'
10 fork() = 11
11 write(1</out>, ""..., 5) = 5
10 write(1</out>, ""..., 6) = 6
END
    assert_accesses 'write 0 5 /out#1' 'write 5 6 /out#1'
}

test_inodes_join_hard_links_and_part_replaced_files() {
    analyse <<END
open("/a", O_RDONLY) = 3
fstat(3, $(stat_of 7 2 50)) = 0
read(3, ""..., 1) = 1
open("/b", O_RDONLY) = 4
fstat(4, $(stat_of 7 2 50)) = 0
read(4, ""..., 2) = 2
open("/a", O_RDONLY) = 5
fstat(5, $(stat_of 8 1 50)) = 0
read(5, ""..., 3) = 3
close(5) = 0
unlink("/a") = 0
open("/c", O_RDWR|O_CREAT, 0600) = 5
fstat(5, $(stat_of 8 1 0)) = 0
write(5, ""..., 4) = 4
END
    assert_accesses 'read 0 1 /a#1' 'read 0 2 /a#1' 'read 0 3 /a#2' 'write 0 4 /c#1'
    assert "$(summary files)" = 3
}

# message_with FD
message_with() {
    echo '{msg_name=NULL, msg_namelen=0, msg_iov=[{iov_base="x", iov_len=1}], msg_iovlen=1,' \
        "msg_control=[{cmsg_len=20, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, cmsg_data=[$1]}]," \
        'msg_controllen=24, msg_flags=0}'
}

test_descriptors_received_before_the_send_ends_arrive_once() {
    analyse <<END
10 socketpair(AF_UNIX, SOCK_STREAM, 0, [3, 4]) = 0
10 fork() = 11
10 open("/a", O_RDONLY) = 5
10 open("/b", O_RDONLY) = 6
10 sendmsg(3, $(message_with 5), 0 <unfinished ...>
11 recvmsg(4, $(message_with 7), 0) = 1
10 <... sendmsg resumed>) = 1
10 sendmsg(3, $(message_with 6), 0) = 1
11 recvmsg(4, $(message_with 8), 0) = 1
11 read(7, ""..., 1) = 1
11 read(8, ""..., 2) = 2
END
    assert_accesses 'read 0 1 /a#1' 'read 0 2 /b#1'
}

test_a_clone_is_a_copy() {
    analyse <<END
open("/a", O_RDONLY) = 3
fstat(3, $(stat_of 7 1 9000)) = 0
open("/b", O_WRONLY|O_CREAT|O_EXCL, 0600) = 4
ioctl(4, BTRFS_IOC_CLONE or FICLONE, 3) = 0
ioctl(4, BTRFS_IOC_CLONE_RANGE or FICLONERANGE, {src_fd=3, src_offset=4096, src_length=0, dest_offset=16384}) = 0
END
    assert_accesses 'read 0 9000 /a#1' 'write 0 9000 /b#1' 'read 4096 4904 /a#1' \
        'write 16384 4904 /b#1'
    assert_has out/summary.json 'was cloned'
}

test_only_stored_files_make_blocks() {
    analyse <<'END'
read(3</proc/1/stat>, "", 1) = 1
read(4</sys/x>, "", 1) = 1
read(5</dev/shm/x>, "", 1) = 1
read(6</dev/pts/1<char 136:1>>, "", 1) = 1
read(7</dev/zero<char 1:5>>, "", 1) = 1
read(8</memfd:m>(deleted), "", 1) = 1
read(9</dev/odd<block 8:0>>, "", 1) = 1
END
    assert_accesses 'read 0 1 /dev/odd#1'
    assert "$(file_figure /proc/1/stat type)" = proc
    assert "$(file_figure /sys/x type)" = sys
    assert "$(file_figure /dev/shm/x type)" = shm
    assert "$(file_figure /dev/pts/1 type)" = terminal
    assert "$(file_figure /dev/zero type)" = device
    assert "$(file_figure /memfd:m type)" = memfd
    assert "$(file_figure /dev/odd type)" = block
    assert "$(summary bytes_read)" = 1
}

test_patterns_sizes_and_lifetimes() {
    {
        printf '00:00:01.000000 open("/f%d", O_RDWR|O_CREAT|O_EXCL, 0600) = %d\n' 3 3 4 4 5 5
        for i in {0..19}; do
            printf '00:00:02.000000 write(3, ""..., 100) = 100\n'
            printf '00:00:02.000000 pwrite64(4, ""..., 4096, %d) = 4096\n' $((i * 8192))
            printf '00:00:02.000000 pwrite64(5, ""..., 4096, %d) = 4096\n' $((i * i % 7 * 4096))
        done
        echo '00:00:03.500000 unlink("/f3") = 0'
        echo '00:00:04.000000 rename("/f4", "/g4") = 0'
    } | analyse
    assert "$(file_figure /f3 pattern)" = sequential
    assert "$(file_figure /g4 pattern)" = strided
    assert "$(file_figure /f5 pattern)" = random
    assert "$(file_figure /f3 requests_under_256)" = 20
    assert "$(file_figure /f3 bytes_touched)" = 2000
    assert "$(file_figure /f5 bytes_touched)" = $((4 * 4096))
    assert "$(cell out/files.csv fate=removed lifetime_ns)" = 2500000000
    assert "$(cell out/files.csv fate=renamed lifetime_ns)" = 3000000000
}

test_the_call_table_has_the_pipelines_rows() {
    analyse <<END
7 09:00:00.000001 openat(AT_FDCWD</d>, "a", O_RDWR|O_CLOEXEC) = 3</d/a>
7 09:00:00.000002 preadv(3</d/a>, [{iov_base="", iov_len=9}], 1, 40) = 9
7 09:00:00.000003 lseek(3</d/a>, -5, SEEK_END) = 95
7 09:00:00.000004 mmap(NULL, 100, PROT_READ, MAP_SHARED, 3</d/a>, 0x1000) = 0x7000
7 09:00:00.000005 mremap(0x7000, 100, 200, MREMAP_MAYMOVE) = 0x9000
7 09:00:00.000006 newfstatat(3</d/a>, "", $(stat_of 77 1 100), AT_EMPTY_PATH) = 0
7 09:00:00.000007 pipe2([4<pipe:[8]>, 5<pipe:[8]>], 0) = 0
7 09:00:00.000008 fcntl(3</d/a>, F_DUPFD, 10) = 10</d/a>
7 09:00:00.000009 sendfile(5<pipe:[8]>, 3</d/a>, NULL, 5) = 5
7 09:00:00.000010 close(99) = -1 EBADF (Bad file descriptor)
7 09:00:00.000011 close_range(10, 20, 0) = 0
7 09:00:00.000012 clone(child_stack=NULL, flags=CLONE_FS|SIGCHLD) = 8
END
    columns out/0parse.csv time pid op cpid fd offset flag length mem_addr filename inode >calls
    assert_same - calls <<'END'
09:00:00.000001,7,openat,,3,,O_RDWR|O_CLOEXEC,,,a=>/d/a,
09:00:00.000002,7,pread64,,3,40,,9,,/d/a,
09:00:00.000003,7,lseek,,3,95,SEEK_END,-5,,/d/a,
09:00:00.000004,7,mmap,,3,4096,,100,0x7000,/d/a,
09:00:00.000005,7,mremap,,,,,200,0x7000||0x9000,,
09:00:00.000006,7,fstat,,3,,,100,,/d/a,77
09:00:00.000007,7,pipe2,,4||5,,,,,pipe:[8]||pipe:[8],
09:00:00.000008,7,fcntl,,3||10,,F_DUPFD,,,/d/a||/d/a,
09:00:00.000009,7,read,,3,,,5,,/d/a,
09:00:00.000009,7,write,,5,,,5,,pipe:[8],
09:00:00.000011,7,close,,10,,,,,/d/a,
09:00:00.000012,7,clone,8,,,CLONE_FS|SIGCHLD,,,,
END
    # The pipeline's readers go by position, so here the order is part of the form.
    assert_has out/fileio.strace.csv $'\n09:00:00.000009,0.000008,7,read,0,1,0\n'
}
