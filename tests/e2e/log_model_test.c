/* What the model makes of logs that leave things out. */
#include "tests/support/shell.h"

TestSuite(log_model, .init = enter_scratch, .fini = leave_scratch);

/* The accesses are "op offset length path#n", where n tells apart the files of one path. */
static void assert_accesses(const char *log, const char *expected)
{
    write_text("log", log);
    must_run("$STCTRACE --tables --policies lru --out out --replay log");
    const char *actual =
        must_run(
            "awk -F, 'NR == FNR { path[$1] = $2; next } "
            "!($8 in name) { name[$8] = path[$8] \"#\" ++count[path[$8]] } "
            "{ printf \"%%s %%s %%s %%s;\", $4, $6, $7, name[$8] }' out/files.csv out/2fileref.csv")
            .out;
    cr_assert(strcmp(actual, expected) == 0, "got %s", actual);
}

static long long summary(const char *key)
{
    return json_file_integer("out/summary.json", key);
}

Test(log_model, an_unknown_working_directory_is_a_dot)
{
    assert_accesses("chdir(\"sub\") = 0\n"
                    "open(\"../../a\", O_RDONLY) = 3\n"
                    "open(\"b\", O_RDONLY) = 4\n"
                    "read(3, \"\"..., 5) = 5\n"
                    "read(4, \"\"..., 6) = 6\n",
                    "read 0 5 ./../a#1;read 0 6 ./sub/b#1;");
}

Test(log_model, the_working_directory_is_learnt_late)
{
    assert_accesses("open(\"a\", O_WRONLY|O_CREAT|O_TRUNC, 0600) = 3\n"
                    "write(3, \"\"..., 5) = 5\n"
                    "openat(AT_FDCWD</home/d>, \"a\", O_WRONLY|O_APPEND) = 4</home/d/a>\n"
                    "write(4</home/d/a>, \"\"..., 6) = 6\n",
                    "write 0 5 /home/d/a#1;write 5 6 /home/d/a#1;");
    assert_number(summary("assumed_offsets"), 0);
}

Test(log_model, a_late_start_assumes_offsets_until_a_seek)
{
    assert_accesses("read(7</d/a>, \"\"..., 10) = 10\n"
                    "read(7</d/a>, \"\"..., 10) = 10\n"
                    "lseek(7</d/a>, 0, SEEK_CUR) = 520\n"
                    "read(7</d/a>, \"\"..., 10) = 10\n"
                    "read(8, \"\"..., 9) = 9\n",
                    "read 0 10 /d/a#1;read 10 10 /d/a#1;read 520 10 /d/a#1;");
    assert_number(summary("assumed_offsets"), 2);
    assert_contains(read_text("out/summary.json"), "9 B went through descriptors");
    cr_assert_str_eq(csv_cell("out/files.csv", "path", "<fd 8>", "type"), "unknown");
}

Test(log_model, an_append_takes_the_size_from_wherever_it_shows)
{
    assert_accesses(
        "open(\"/a\", O_WRONLY|O_APPEND) = 3\n"
        "write(3, \"\"..., 1) = 1\n"
        "stat(\"/b\", {st_mode=S_IFREG|0644, st_size=70, ...}) = 0\n"
        "open(\"/b\", O_WRONLY|O_APPEND) = 4\n"
        "write(4, \"\"..., 2) = 2\n"
        "open(\"/c\", O_RDWR|O_APPEND) = 5\n"
        "read(5, \"\"..., 4096) = 80\n"
        "write(5, \"\"..., 3) = 3\n"
        "access(\"/d\", F_OK) = -1 ENOENT (No such file or directory)\n"
        "open(\"/d\", O_WRONLY|O_CREAT|O_APPEND, 0600) = 6\n"
        "write(6, \"\"..., 4) = 4\n",
        "write 0 1 /a#1;write 70 2 /b#1;read 0 80 /c#1;write 80 3 /c#1;write 0 4 /d#1;");
    assert_number(summary("assumed_offsets"), 1);
}

Test(log_model, a_name_overrules_a_descriptor_whose_close_was_missed)
{
    assert_accesses("read(3</a>, \"\"..., 5) = 5\n"
                    "read(3</b>, \"\"..., 6) = 6\n"
                    "read(3<TCP:[127.0.0.1:80->127.0.0.1:4000]>, \"\"..., 7) = 7\n"
                    "read(3<pipe:[7]>, \"\"..., 8) = 8\n",
                    "read 0 5 /a#1;read 0 6 /b#1;");
    assert_number(csv_number("out/files.csv", "type", "socket", "bytes_read"), 7);
    assert_number(csv_number("out/files.csv", "type", "pipe", "bytes_read"), 8);
}

Test(log_model, a_missed_rename_or_unlink_shows_in_the_names)
{
    assert_accesses("close(9</x>) = 0\n"
                    "open(\"/tmp\", O_WRONLY|O_CREAT, 0600) = 3</tmp>\n"
                    "write(3</tmp>, \"\"..., 5) = 5\n"
                    "write(3</a>, \"\"..., 6) = 6\n"
                    "close(3</a>(deleted)) = 0\n"
                    "open(\"/a\", O_WRONLY|O_CREAT, 0600) = 3</a>\n"
                    "write(3</a>, \"\"..., 7) = 7\n",
                    "write 0 5 /a#1;write 5 6 /a#1;write 0 7 /a#2;");
}

Test(log_model, tasks_with_no_clone_borrow_descriptors)
{
    assert_accesses("strace: Process 10 attached\nstrace: Process 11 attached\n"
                    "10 open(\"/a\", O_RDONLY) = 3\n"
                    "10 read(3, \"\"..., 5) = 5\n"
                    "11 read(3, \"\"..., 6) = 6\n"
                    "10 read(3, \"\"..., 7) = 7\n",
                    "read 0 5 /a#1;read 5 6 /a#1;read 11 7 /a#1;");
    assert_contains(read_text("out/summary.json"), "The file is assumed for 1 of the calls");
}

Test(log_model, processes_taken_for_threads_keep_their_own_files)
{
    assert_accesses("10 dup2(1</out>, 2</out>) = 2</out>\n"
                    "10 close(9</x>) = 0\n"
                    "10 open(\"/a\", O_RDONLY) = 3</a>\n"
                    "10 read(3</a>, \"\"..., 5) = 5\n"
                    "11 open(\"/b\", O_RDONLY) = 3</b>\n"
                    "10 read(3</a>, \"\"..., 6) = 6\n"
                    "10 close(3</a>) = 0\n"
                    "11 read(3</b>, \"\"..., 7) = 7\n",
                    "read 0 5 /a#1;read 5 6 /a#1;read 0 7 /b#1;");
    assert_number(summary("assumed_offsets"), 0);
}

Test(log_model, an_inherited_descriptor_is_shared_by_the_children)
{
    assert_accesses("10 fork() = 11\n"
                    "11 write(1</out>, \"\"..., 5) = 5\n"
                    "10 write(1</out>, \"\"..., 6) = 6\n",
                    "write 0 5 /out#1;write 5 6 /out#1;");
}

#define STAT(inode, links, size)                                                                   \
    "{st_dev=makedev(0x8, 0), st_ino=" #inode ", st_mode=S_IFREG|0644, st_nlink=" #links           \
    ", st_size=" #size "}"

Test(log_model, inodes_join_hard_links_and_part_replaced_files)
{
    assert_accesses(
        "open(\"/a\", O_RDONLY) = 3\nfstat(3, " STAT(
            7, 2, 50) ") = 0\n"
                      "read(3, \"\"..., 1) = 1\n"
                      "open(\"/b\", O_RDONLY) = 4\nfstat(4, " STAT(
                          7, 2,
                          50) ") = 0\n"
                              "read(4, \"\"..., 2) = 2\n"
                              "open(\"/a\", O_RDONLY) = 5\nfstat(5, " STAT(
                                  8, 1,
                                  50) ") = 0\n"
                                      "read(5, \"\"..., 3) = 3\nclose(5) = 0\nunlink(\"/a\") = 0\n"
                                      "open(\"/c\", O_RDWR|O_CREAT, 0600) = 5\nfstat(5, " STAT(
                                          8, 1, 0) ") = 0\n"
                                                   "write(5, \"\"..., 4) = 4\n",
        "read 0 1 /a#1;read 0 2 /a#1;read 0 3 /a#2;write 0 4 /c#1;");
    assert_number(summary("files"), 3);
}

Test(log_model, descriptors_received_before_the_send_ends_arrive_once)
{
#define MESSAGE(fd)                                                                                \
    "{msg_name=NULL, msg_namelen=0, msg_iov=[{iov_base=\"x\", iov_len=1}], msg_iovlen=1, "         \
    "msg_control=[{cmsg_len=20, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, cmsg_data=[" #fd      \
    "]}], msg_controllen=24, msg_flags=0}"
    assert_accesses(
        "10 socketpair(AF_UNIX, SOCK_STREAM, 0, [3, 4]) = 0\n10 fork() = 11\n"
        "10 open(\"/a\", O_RDONLY) = 5\n10 open(\"/b\", O_RDONLY) = 6\n"
        "10 sendmsg(3, " MESSAGE(
            5) ", 0 <unfinished ...>\n"
               "11 recvmsg(4, " MESSAGE(
                   7) ", 0) = 1\n"
                      "10 <... sendmsg resumed>) = 1\n"
                      "10 sendmsg(3, " MESSAGE(
                          6) ", 0) = 1\n"
                             "11 recvmsg(4, " MESSAGE(
                                 8) ", 0) = 1\n"
                                    "11 read(7, \"\"..., 1) = 1\n11 read(8, \"\"..., 2) = 2\n",
        "read 0 1 /a#1;read 0 2 /b#1;");
}

Test(log_model, a_clone_is_a_copy)
{
    assert_accesses(
        "open(\"/a\", O_RDONLY) = 3\nfstat(3, " STAT(
            7, 1,
            9000) ") = 0\n"
                  "open(\"/b\", O_WRONLY|O_CREAT|O_EXCL, 0600) = 4\n"
                  "ioctl(4, BTRFS_IOC_CLONE or FICLONE, 3) = 0\n"
                  "ioctl(4, BTRFS_IOC_CLONE_RANGE or FICLONERANGE, {src_fd=3, src_offset=4096, "
                  "src_length=0, dest_offset=16384}) = 0\n",
        "read 0 9000 /a#1;write 0 9000 /b#1;read 4096 4904 /a#1;write 16384 4904 /b#1;");
    assert_contains(read_text("out/summary.json"), "was cloned");
}

Test(log_model, only_stored_files_make_blocks)
{
    static const char *const types[][2] = {{"/proc/1/stat", "proc"}, {"/sys/x", "sys"},
                                           {"/dev/shm/x", "shm"},    {"/dev/pts/1", "terminal"},
                                           {"/dev/zero", "device"},  {"/memfd:m", "memfd"},
                                           {"/dev/odd", "block"}};
    assert_accesses(
        "read(3</proc/1/stat>, \"\", 1) = 1\nread(4</sys/x>, \"\", 1) = 1\n"
        "read(5</dev/shm/x>, \"\", 1) = 1\nread(6</dev/pts/1<char 136:1>>, \"\", 1) = 1\n"
        "read(7</dev/zero<char 1:5>>, \"\", 1) = 1\nread(8</memfd:m>(deleted), \"\", 1) = 1\n"
        "read(9</dev/odd<block 8:0>>, \"\", 1) = 1\n",
        "read 0 1 /dev/odd#1;");
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        cr_assert_str_eq(csv_cell("out/files.csv", "path", types[i][0], "type"), types[i][1]);
    assert_number(summary("bytes_read"), 1);
}

Test(log_model, patterns_sizes_and_lifetimes)
{
    must_run(
        "{ for fd in 3 4 5; do echo \"00:00:01.000000 open(\\\"/f$fd\\\", O_RDWR|O_CREAT|O_EXCL, "
        "0600) = $fd\"; done;"
        " for i in {0..19}; do"
        "  echo \"00:00:02.000000 write(3, \\\"\\\"..., 100) = 100\";"
        "  echo \"00:00:02.000000 pwrite64(4, \\\"\\\"..., 4096, $((i * 8192))) = 4096\";"
        "  echo \"00:00:02.000000 pwrite64(5, \\\"\\\"..., 4096, $((i * i %% 7 * 4096))) = 4096\";"
        " done; echo '00:00:03.500000 unlink(\"/f3\") = 0';"
        " echo '00:00:04.000000 rename(\"/f4\", \"/g4\") = 0'; } >log;"
        "$STCTRACE --out out --replay log");
    cr_assert_str_eq(csv_cell("out/files.csv", "path", "/f3", "pattern"), "sequential");
    cr_assert_str_eq(csv_cell("out/files.csv", "path", "/g4", "pattern"), "strided");
    cr_assert_str_eq(csv_cell("out/files.csv", "path", "/f5", "pattern"), "random");
    assert_number(csv_number("out/files.csv", "path", "/f3", "requests_under_256"), 20);
    assert_number(csv_number("out/files.csv", "path", "/f3", "bytes_touched"), 2000);
    assert_number(csv_number("out/files.csv", "path", "/f5", "bytes_touched"), 4 * 4096);
    assert_number(csv_number("out/files.csv", "fate", "removed", "lifetime_ns"), 2500000000);
    assert_number(csv_number("out/files.csv", "fate", "renamed", "lifetime_ns"), 3000000000);
}

Test(log_model, the_call_table_has_the_pipelines_rows)
{
    write_text(
        "log",
        "7 09:00:00.000001 openat(AT_FDCWD</d>, \"a\", O_RDWR|O_CLOEXEC) = 3</d/a>\n"
        "7 09:00:00.000002 preadv(3</d/a>, [{iov_base=\"\", iov_len=9}], 1, 40) = 9\n"
        "7 09:00:00.000003 lseek(3</d/a>, -5, SEEK_END) = 95\n"
        "7 09:00:00.000004 mmap(NULL, 100, PROT_READ, MAP_SHARED, 3</d/a>, 0x1000) = 0x7000\n"
        "7 09:00:00.000005 mremap(0x7000, 100, 200, MREMAP_MAYMOVE) = 0x9000\n"
        "7 09:00:00.000006 newfstatat(3</d/a>, \"\", " STAT(
            77, 1, 100) ", AT_EMPTY_PATH) = 0\n"
                        "7 09:00:00.000007 pipe2([4<pipe:[8]>, 5<pipe:[8]>], 0) = 0\n"
                        "7 09:00:00.000008 fcntl(3</d/a>, F_DUPFD, 10) = 10</d/a>\n"
                        "7 09:00:00.000009 sendfile(5<pipe:[8]>, 3</d/a>, NULL, 5) = 5\n"
                        "7 09:00:00.000010 close(99) = -1 EBADF (Bad file descriptor)\n"
                        "7 09:00:00.000011 close_range(10, 20, 0) = 0\n"
                        "7 09:00:00.000012 clone(child_stack=NULL, flags=CLONE_FS|SIGCHLD) = 8\n");
    must_run("$STCTRACE --tables --out out --replay log");
    cr_assert_str_eq(must_run("cut -c14- out/0parse.csv | tr '\\t' ,").out,
                     "01,7,openat,,3,,O_RDWR|O_CLOEXEC,,,a=>/d/a,\n"
                     "02,7,pread64,,3,40,,9,,/d/a,\n"
                     "03,7,lseek,,3,95,SEEK_END,-5,,/d/a,\n"
                     "04,7,mmap,,3,4096,,100,0x7000,/d/a,\n"
                     "05,7,mremap,,,,,200,0x7000||0x9000,,\n"
                     "06,7,fstat,,3,,,100,,/d/a,77\n"
                     "07,7,pipe2,,4||5,,,,,pipe:[8]||pipe:[8],\n"
                     "08,7,fcntl,,3||10,,F_DUPFD,,,/d/a||/d/a,\n"
                     "09,7,read,,3,,,5,,/d/a,\n"
                     "09,7,write,,5,,,5,,pipe:[8],\n"
                     "11,7,close,,10,,,,,/d/a,\n"
                     "12,7,clone,8,,,CLONE_FS|SIGCHLD,,,,\n");
    assert_contains(read_text("out/fileio.strace.csv"),
                    "\n09:00:00.000009,0.000008,7,read,0,1,0\n");
}
