#include "tests/support/shell.h"
#include "tests/support/transcript.h"

TestSuite(log, .init = enter_scratch, .fini = leave_scratch);

static const char *events_of(const char *log)
{
    write_text("log", log);
    return replayed("log", NEED_ANALYSIS);
}

static void assert_each(const char *const (*cases)[2], size_t count, enum transcript_needs needs)
{
    for (size_t i = 0; i < count; i++) {
        write_text("log", cases[i][0]);
        const char *events = replayed("log", needs);
        assert_contains(events, cases[i][1]);
        assert_contains(events, "\n0 end\n");
    }
}

Test(log, prefixes)
{
    static const char *const cases[][2] = {
        {"close(7) = 0", "\n1 close(7)=0\n"},
        {"88    close(7) = 0", "\n88 close(7)=0\n"},
        {"[pid    88] close(7) = 0", "\n88 close(7)=0\n"},
        {"88<a b> close(7) = 0", "\n88 task string8=a b\n88 close(7)=0\n"},
        {"[pid    88<a]>] close(7) = 0", "\n88 close(7)=0\n"},
        {"00:01:05 close(7) = 0", "\n1 @65000000000 close"},
        {"88    00:00:05.000250 close(7) = 0", "\n88 @5000250000 close"},
        {"1500000000.000000007 close(7) = 0", "\n1 @1500000000000000007 close"},
        {"1500000000 close(7) = 0", "\n1 @1500000000000000000 close"},
        {"5000.25 close(6) = 0\n5001.50 close(7) = 0", "\n1 @5001500000000 close(7)"},
        {"     0.000000 close(5) = 0\n     0.000020 close(6) = 0\n     1.000000 close(7) = 0",
         "\n1 @1000020000 close(7)"},
        {"     0 close(6) = 0\n     2 close(7) = 0", "\n1 @2000000000 close(7)"},
        {"88         0 close(6) = 0\n88         2 close(7) = 0", "\n88 @2000000000 close(7)"},
        {"00:00:01.5 (+     0.250000) close(7) = 0", "\n1 @1500000000 close"},
        {"23:59:59 close(6) = 0\n00:00:01 close(7) = 0", "\n1 @86401000000000 close(7)"},
        {"23:59:59 close(5) = 0\n00:00:01 close(6) = 0\n23:59:58 close(7) = 0",
         "@86398000000000 close(7)"},
        {"[   3] [00007f00000000ab] close(7) = 0", "close(7)=0 number=3 ip=7f00000000ab\n"},
        {"[b7000010] close(7) = 0", "close(7)=0 ip=b7000010 abi=1\n"},
        {"88    [????????????????] +++ exited with 2 +++", "\n88 exit 512\n"},
        {"88    [staff_t] 00:00:01 close(7 [tmp_t]) = 0", "\n88 @1000000000 close(7)=0\n"},
        {"\033[33mclose\033[0m(\033[35m7\033[0m) = \033[32m0\033[0m", "\n1 close(7)=0\n"},
        {"\xef\xbb\xbf"
         "close(7) = 0\r\r\nclose(8) = 0\r\n",
         "\n1 close(7)=0\n1 close(8)=0\n"},
        {"close(7) = 0\rclose(8) = 0\r", "\n1 close(7)=0\n1 close(8)=0\n"},
        {"    88    close(7) = 0", "\n88 close(7)=0\n"},
        {"    12\tclose(7) = 0", "\n1 close(7)=0\n"},
        {"May  1 box unit[5]: [pid    88] close(7) = 0", "\n88 close(7)=0\n"},
        {"Loadingclose(7) = 0", "\n1 close(7)=0\n"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

Test(log, descriptor_names)
{
    static const char *const cases[][2] = {
        {"dup(7</x/y>) = 8</x/y>", "dup(7)=8 name0=/x/y name6=/x/y\n"},
        {"openat(AT_FDCWD</x>, \"y\", O_WRONLY) = 7</x/y>",
         "task string10=/x\n1 openat(-100,_,1,_)=7 name0=/x string1=y name6=/x/y\n"},
        {"openat(-100 /* AT_FDCWD */</x>, \"y\", 0x1 /* O_WRONLY */|0x40) = 7",
         "openat(-100,_,65,_)=7 name0=/x string1=y\n"},
        {"close(7</dev/sda<block 8:0>>) = 0", "name0=/dev/sda detail0=block 8:0\n"},
        {"close(7<TCPv6:[[::1]:1->[::1]:2]>) = 0", "close(7)=0 detail0=TCPv6:[[::1]:1->[::1]:2]\n"},
        {"close(7<UNIX:[5->6,\"/s\"]>) = 0", "name0=socket:[5] detail0=UNIX:[5->6,\"/s\"]\n"},
        {"close(7<pid:9<sh>>) = 0", "name0=anon_inode:[pidfd] detail0=pid:9<sh>\n"},
        {"close(7</x (deleted)>) = 0", "name0=/x[deleted]\n"},
        {"close(7</x (deleted)>(deleted)) = 0", "name0=/x (deleted)[deleted]\n"},
        {"open(\"/x (deleted)\", O_RDONLY) = 7</x (deleted)>", "name6=/x (deleted)\n"},
        {"dup(7</q\\\") = 1, \\76>) = 8</q\\\") = 1, \\76>",
         "dup(7)=8 name0=/q\") = 1, > name6=/q\") = 1, >\n"},
        {"close(7</old>name \"(>) = 0", "name0=/old>name \"(\n"},
        {"close(7<\\x2f\\x7a>) = 0", "name0=/z\n"},
        {"pipe([7<pipe:[9]>, 8<pipe:[9]>]) = 0", "name0=pipe:[9] name0.1=pipe:[9] words0=7,8\n"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

Test(log, arguments)
{
    static const char *const cases[][2] = {
        {"write(7, \"\\\\\\\", 1) = 9\\\\\"..., 64) = 60", "write(7,_,64)=60\n"},
        {"unlink(\"a\\tb\\0011\\303\\251\\\\\") = 0", "string0=a\tb\0011\303\251\\\n"},
        {"read(0x7, 0x1000, 0x40) = 0x20", "read(7,4096,64)=32\n"},
        {"openat(0xffffff9c, 0x1000, 0x1, 0) = 0x7", "openat(-100,4096,1,0)=7\n"},
        {"preadv2(0x7, 0x1000, 0x1, 0x200, 0, 0x10) = 0x1", "preadv2(7,4096,1,512,16)=1\n"},
        {"pread64(fd=7, buf=\"\", count=4, offset=16) = 0", "pread64(7,_,4,16)=0\n"},
        {"pread(7, \"\", 4, 16) = 0", "pread64(7,_,4,16)=0\n"},
        {"sendfile(7, 8, [5] => [9], 4) = 4", "words2=5\n"},
        {"sendfile(7, 8, [5 => 9], 4) = 4", "words2=5\n"},
        {"sendfile(7, 8, NULL, 4) = 4", "sendfile(7,8,0,4)=4\n"},
        {"_llseek(7, -1, [99], SEEK_END) = 0", "_llseek(7,-1,_,2)=0 words2=99\n"},
        {"mmap2(NULL, 1, PROT_READ, MAP_SHARED, 7, 0x3000) = 0xb7000000", ",7,12288)=3070230528\n"},
        {"mmap2(NULL, 1, PROT_READ, MAP_SHARED, 7, 0x3) = 0xb7000000", ",7,12288)=3070230528\n"},
        {"writev#64(7, [{\"a\", 1}], 1) = 1\n64:readv(8, [], 0) = 0",
         "writev(7,_,1)=1\n1 readv(8,_,0)=0\n"},
        {"ioctl(7, _IOC(_IOC_WRITE, 0x94, 0x9, 0x4), 8) = 0", "ioctl(7,1074041865,8)=0\n"},
        {"close(7, 0x1, 0x2) = 0", "close(7)=0\n"},
        {"openat2(7, \"a\", {flags=O_RDWR|O_NEWER_FLAG, resolve=0}, 24) = 8", "words2=2\n"},
        {"fstat64(7, {st_mode=S_IFREG|0600, st_size=12, ...}) = 0",
         "identity1=24,0,0,0,33152,12,0,0,0\n"},
        {"fstat(7, {st_dev=makedev(8, 1), st_ino=5, st_nlink=2, st_size=1}) = 0",
         "identity1=51,2049,5,0,0,1,2,0,0\n"},
        {"statx(7, \"\", 0, 0, {stx_ino=5, stx_atime={tv_sec=1, tv_nsec=2}, stx_dev_major=8, "
         "stx_dev_minor=1}) = 0",
         "identity4=3,2049,5,"},
        {"ioctl(7, BTRFS_IOC_CLONE_RANGE or FICLONERANGE, {src_fd=8</a>, src_offset=1, "
         "src_length=2, dest_offset=3}) = 0",
         "words2=8,1,2,3\n"},
        {"recvmsg(7, {msg_iov=[{iov_base=\"cmsg_type=SCM_RIGHTS, [1]\", iov_len=9}], "
         "msg_control=[{cmsg_len=24, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, "
         "cmsg_data=[8</a>, 9</b>]}]}, 0) = 1",
         "name1=/a name1.1=/b words1=8,9\n"},
        {"recvmsg(7, {msg_controllen=24, {cmsg_len=20, cmsg_level=SOL_SOCKET, "
         "cmsg_type=SCM_RIGHTS, {8}}, msg_flags=0}, 0) = 1",
         "words1=8\n"},
        {"execve(\"/p\", [\"p\", \"...\", \"lo\"..., ...], [/* 3 vars */]) = 0",
         "exec 1 string9=/p string8=p~...~lo[cut]\n1 execve("},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

Test(log, results_signals_and_exits)
{
    static const char *const cases[][2] = {
        {"fsync(7) = 0 <0.002000>", "fsync(7)=0 <2000000>\n"},
        {"dup(7) = 8</a> <3>", "dup(7)=8 <3000000000> name6=/a\n"},
        {"close(7) = -1 EBADF (Ung\303\274ltig) (INJECTED) <0.1>", "close(7)=-9 <100000000>\n"},
        {"close(7) = -1 (errno 700)", "close(7)=-700\n"},
        {"close(7) = -1 ERRNO_700 (Unknown error 700)", "close(7)=-700\n"},
        {"read(7, 0x10, 1) = ? ERESTARTSYS (To be restarted)", "read(7,16,1)=-512\n"},
        {"close(7) = ? <unavailable>", "close(7)\n"},
        {"read(7,  <unfinished ...>) = ?", "read(7,_,_)\n"},
        {"read(7,  <detached ...>", "read(7,_,_) detached\n1 exit 0 1\n"},
        {"--- SIGPIPE {si_signo=SIGPIPE, si_code=SI_USER} ---",
         "signal 13 text7=SIGPIPE {si_signo=SIGPIPE, si_code=SI_USER}\n"},
        {"--- {si_signo=SIGPIPE, si_pid=5} (Broken pipe) ---", "signal 13 text"},
        {"--- SIGPIPE (Broken pipe) @ 0 (0) ---", "signal 13 text"},
        {"--- SIGRTMIN (Unknown signal 32) @ 0 (0) ---", "signal 32 text"},
        {"--- stopped by SIGTSTP ---", "signal 20 1 text"},
        {"+++ killed by SIGSEGV (core dumped) +++", "exit 139\n"},
        {"8 close(6) = 0\n[ Process PID=8 runs in 32 bit mode. ]\n8 close(7) = 0",
         "close(7)=0 abi=1\n"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

Test(log, halves_and_interruptions)
{
    static const char whole[] = "8 enter read(7,_,_)\n8 read(7,_,5)=2 entered\n";
    static const char *const cases[][2] = {
        {"8 read(7,  <unfinished ...>\n8 <... read resumed> \"ab\", 5) = 2", whole},
        {"8 read(7,  <unfinished ...>\n8 <... read resumed>\"ab\", 5) = 2", whole},
        {"8 read(7 <unfinished ...>\n8 <... read resumed>, \"ab\", 5) = 2", whole},
        {"[pid 8] read(7,  <unfinished ...>\n<... read resumed>\"ab\", 5) = 2", whole},
        {"8 00:00:01 close(7 <unfinished ...>\n8 00:00:09 <... close resumed>) = 0",
         "@1000000000 close(7)=0 entered\n"},
        {"8 read(7,  <unfinished ...>\n\"ab\", 5) = 2", "8 task\n8 read(7,_,5)=2\n"},
        {"8 pipe( <unfinished ...>\n[5, 6]) = 0", "8 pipe(_)=0 words0=5,6\n"},
        {"8 close(7 <unfinished ...>\n) = 0", "8 close(7)=0\n"},
        {"8 read(7,  <unfinished ...>\nf(x) = 3\n8 <... read resumed>\"ab\", 5) = 2", whole},
        {"8 <... read resumed>\"ab\", 5) = 2", "8 read(_,_,_)=2\n"},
        {"8 read(7,  <unfinished ...>\n8 +++ killed by SIGKILL +++",
         "8 read(7,_,_) entered\n8 exit 9\n"},
        {"8 read(7,  <unfinished ...>", "8 read(7,_,_) entered\n"},
        {"write(2, \"a\\nb\\n\", 4a\nb\n) = 4", "write(2,_,4)=4\n"},
        {"write(2, \"(\\\"\", 2(\") = 2\nclose(7) = 0", "write(2,_,2)=2\n1 close(7)=0\n"},
        {"write(1, \"{\"..., 20{\n  close(fd);\nopen(x)\n) = 20", "write(1,_,20)=20\n"},
        {"write(2, \"f(x) = 3\\n\", 9f(x) = 3\n) = 9", "write(2,_,9)=9\n"},
        {"read(7, /usr/bin/strace: Process 9 attached\n\"ab\", 5) = 2", "read(7,_,5)=2\n"},
        {"read(7, Process 9 attached (waiting for parent)\nProcess 9 resumed (parent 8 "
         "ready)\n\"\", 5) = 0",
         "read(7,_,5)=0\n"},
        {"> open(\"/a\",\n> O_WRONLY) = 7", "open(_,1,_)=7 string0=/a\n"},
        {"open(\"/a/long/name/that/goes/past/the/edge\n/of/it\", O_RDONLY) = 7\n"
         "read(7, \"0123456789abcdefghi\"..., 4096) = 4\n096\n"
         "read(7, \"0123456789abcdefgh\"..., 4096) = 4\n096\n",
         "edge/of/it\n1 read(7,_,4096)=4\n1 read(7,_,4096)=4096\n"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

#define THREAD "flags=CLONE_VM|CLONE_THREAD"

Test(log, tasks_come_before_their_lines)
{
    static const char *const cases[][2] = {
        {"8 fork() = 9\n8 close(7) = 0\n9 close(7) = 0", "9 task 8 8 17\n8 fork()=9\n8 close"},
        {"8 vfork( <unfinished ...>\n9 +++ exited with 1 +++\n8 <... vfork resumed>) = 9",
         "9 task 8 8 16657\n9 exit 256\n8 vfork()=9 entered\n"},
        {"8 clone3({" THREAD "} => {parent_tid=[9]}, 88) = 9<a>", "9/8 task 8 0 65792\n"},
        /* Two clones at once, whose flags come only with their results. */
        {"7 fork() = 8\n7 clone( <unfinished ...>\n8 clone( <unfinished ...>\n"
         "10 close(1) = 0\n9 close(2) = 0\n"
         "7 <... clone resumed> child_stack=0, flags=SIGCHLD) = 9\n"
         "8 <... clone resumed> child_stack=0x10, " THREAD ") = 10",
         "10/8 task 8 7 65792\n10/8 close(1)=0\n9 task 7 7 17\n"},
        /* -z prints a call only once it has ended. */
        {"7 close(1) = 0\n9 close(2) = 0\n8 vfork() = 9\n7 vfork() = 8",
         "8 task 7 7 16657\n9 task 8 8 16657\n9 close(2)=0\n8 vfork()=9\n7 vfork()=8\n"},
        {"8 vfork( <unfinished ...>\n9 close(7) = 0", "9 task 8 8 16657\n"},
        /* The first process has no pid until there is a second. */
        {"close(5) = 0\nvfork(strace: Process 9 attached\n <unfinished ...>\n[pid 9] close(6) = 0\n"
         "[pid 8] <... vfork resumed>) = 9\n[pid 9] +++ exited with 0 +++\nclose(7) = 0",
         "8 task\n8 close(5)=0\n8 enter vfork()\n9 task 8 8 16657\n9 close(6)=0\n8 vfork()=9 "
         "entered\n9 exit\n8 close(7)=0\n"},
        {"fork() = 9\n[pid 8] +++ exited with 0 +++\nclose(7) = 0", "8 exit\n9 close(7)=0\n"},
        {"close(7) = 0\nset_tid_address(0x10) = 8", "8 close(7)=0\n"},
        {"strace: Process 8 attached with 2 threads\n[pid 9] close(7) = 0",
         "8 task\n9/8 task 8 0 69376\n"},
        /* No clone is traced. */
        {"7 close(1) = 0\n9 close(2) = 0\n7 --- SIGCHLD {si_pid=9} ---", "9 task 7 7 17\n"},
        {"7 close(1) = 0\n9 open(\"/etc/ld.so.cache\", O_RDONLY) = 3", "9 task 7 7 17\n"},
        {"7 close(1) = 0\n9 close(2) = 0\n9 +++ exited with 0 +++", "9/7 task 7 0 69376\n"},
        /* Pid namespaces. */
        {"80 fork() = 2 /* 81 in strace's PID NS */\n81 close(7) = 0", "81 task 80 80 17\n"},
        {"80 fork() = 2\n80 close(7) = 0\n81 close(7) = 0", "81 task 80 80 17\n80 fork()=2\n"},
        /* With -qq, no line shows that a task ended. */
        {"7 fork() = 9\n9 close(1) = 0\n7 fork() = 9", "9 exit\n9 task 7 7 17\n"},
        {"7 fork() = 9\n9 exit_group(3) = ?\n7 close(1) = 0", "9 exit 768\n7 close(1)=0\n"},
        {"7 fork() = 9\n9 exit_group(3) = ?\n7 close(1) = 0\n9 +++ exited with 3 +++",
         "7 close(1)=0\n9 exit 768\n"},
        {"7 fork() = 9\n9 exit_group(3) = ?\n7 fork() = 9", "9 exit 768\n9 task 7 7 17\n"},
        {"8 clone(" THREAD ") = 9\n8 read(7,  <unfinished ...>\n"
         "9 execve(\"/p\", [\"p\"], NULL <pid changed to 8 ...>\n"
         "8 +++ superseded by execve in pid 9 +++\n8 <... execve resumed>) = 0",
         "8 read(7,_,_) entered\n8 exec 9 string9=/p string8=p\n8 execve(_,_,0)=0 entered"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_ANALYSIS);
}

Test(log, text_and_stacks_for_a_listing)
{
    static const char *const cases[][2] = {
        {"read(7</a>, \"x\"..., 9) = 9 <0.5>", "name0=/a text0=7 text1=\"x\"... text2=9 text6=9\n"},
        {"dup(7) = 8</a>", "name6=/a text6=8\n"},
        {"write(1, \"a, b\", 4a, b) = 4", "text2=4 text6=4\n"},
        {"syscall_0x3e7(0x1, 0) = -1 ENOSYS (No)",
         "?()=-38 text0=0x1 text1=0 text7=syscall_0x3e7 text6=-1 ENOSYS (No)\n"},
        {"close(7) = 0\n > /l(f(int)+0x2) [0x10] f.c:4\n > /p() [0x20]\nclose(8) = 0\n > /p() "
         "[0x20]\n",
         "0 frame 1 0 32 string14=/p\n0 frame 2 1 16 2 4 string13=f(int) string14=/l string15=f.c\n"
         "1 close(7)=0 stack=2 text0=7 text6=0\n1 close(8)=0 stack=1"},
    };
    assert_each(cases, COUNT_OF(cases), NEED_EVERYTHING);
}

Test(log, unreadable_lines_are_counted_and_quoted)
{
    const char *events = events_of(
        "$ strace p\nclose(1) = 0\nread(3, \"cut\nclose(2) = 0\n) = 5\n"
        "read(3, \"\", 1) = 1152921504606846976\n"
        " | 00000  61  a |\n% time     seconds\n 50,00    0,000010     5     2     close\n"
        "write(3, \"a");
    assert_contains(events, "log: cannot read line 3: read(3, \"cut\n1 close(2)=0\n");
    assert_contains(events, "cannot read line 5: ) = 5\n");
    assert_contains(events, "cannot read line 6: ");
    assert_contains(events, "cannot read line 10: ");
    assert_contains(events, "not strace's: 1, the first at line 1\n");
    assert_contains(events, "\n0 end 0 0 0 4\n");
}

Test(log, says_what_cannot_be_known)
{
    const char *events = events_of("read(3, \"\", 1) = 0\nfork() = 9\n");
    assert_contains(events, "has no times");
    assert_contains(events_of("8 close(1) = 0\n9 close(2) = 0\n"), "creator is a guess");
    cr_assert_null(
        strstr(events_of("Process 8 attached with 2 threads\n[pid 9] close(2) = 0\n"), "guess"));
    events = events_of("fork() = 9\n");
    assert_contains(events, "(strace -f follows them): 1");
    cr_assert_null(strstr(events, "9 task"));
    cr_assert_null(strstr(events_of("8 00:00:01 read(3</a>, \"\", 1) = 0\n"), "note"));
}

Test(log, other_files_are_refused_with_no_event)
{
    static const char *const cases[][2] = {
        {"", "log is empty"},
        {"int main(void)\n{\n    read(0, a, 1);\n}\n", "log is no strace log"},
        {"--- a/file\n+++ b/file\n", "log is no strace log"},
        {"malloc(8) = 0x10\nfopen(\"a\", \"r\") = 0x20\nclose(3) = 0\n",
         "log is no strace log: most"},
        {"% time     seconds\n100.00    0.000010     5     2     close\n",
         "log has only the table"},
        {"I0101 00:00:00.1 1 strace.go:6] [ 1] p X close(0x3 /a) = 0x0 (1ms)\n", "log is a gVisor"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *events = events_of(cases[i][0]);
        assert_contains(events, cases[i][1]);
        cr_assert(strncmp(events, "failure: ", 9) == 0, "%s", events);
    }
}

Test(log, absurd_lines_are_refused)
{
    must_run("{ printf 'getpid('; head -c 5000 /dev/zero | tr '\\0' '['; echo ') = 0'; } >deep;"
             "{ printf 'close(1) = 0\\nwrite(1, \"'; head -c 65M /dev/zero; } | zstd -1 >long");
    cr_assert_str_eq(replayed("deep", NEED_ANALYSIS),
                     "failure: deep: line 1 nests more than 1000 brackets deep\n");
    cr_assert_str_eq(replayed("long", NEED_ANALYSIS),
                     "failure: long: line 2 is longer than 64 MiB\n");
}

Test(log, first_pid_may_show_beyond_the_look_ahead)
{
    must_run("{ seq 40000 | sed 's/.*/getuid() = 0/'; printf '%%s\\n' 'fork() = 9' '[pid 9] "
             "close(5) = 0' '[pid 8] close(6) = 0'; } >log");
    assert_contains(replayed("log", NEED_ANALYSIS),
                    "9 task 1 1 17\n1 fork()=9\n9 close(5)=0\n1 close(6)=0\n");
}

Test(log, separate_files_merge_by_time_across_midnight)
{
    write_text("t.90", "23:59:58 fork() = 7\n23:59:58 close(1) = 0\n00:00:02 close(4) = 0\n");
    write_text("t.7", "00:00:01 close(3) = 0\n00:00:03 close(5) = 0\n");
    assert_contains(replayed("t.7 t.90", NEED_ANALYSIS),
                    "7 @86398000000000 task 90 90 17\n90 @86398000000000 fork()=7\n"
                    "90 @86398000000000 close(1)=0\n7 @86401000000000 close(3)=0\n"
                    "90 @86402000000000 close(4)=0\n7 @86403000000000 close(5)=0\n");
}

Test(log, separate_files_without_times_follow_the_clones)
{
    write_text("t.90", "close(1) = 0\nfork() = 7\nclose(5) = 0\n");
    write_text("t.7", "close(2) = 0\nfork() = 8\nclose(4) = 0\n");
    write_text("t.8", "close(3) = 0\n");
    write_text("t.9", "");
    must_run("gzip t.8");
    const char *events = replayed("t.7 t.8.gz t.9 t.90", NEED_ANALYSIS);
    assert_contains(events,
                    "90 close(1)=0\n7 task 90 90 17\n90 fork()=7\n7 close(2)=0\n8 task 7 7 17\n"
                    "7 fork()=8\n8 close(3)=0\n7 close(4)=0\n90 close(5)=0\n");
    assert_contains(events, "each child of -ff is taken to end before its parent goes on");
}
