#include "tests/support/shell.h"
#include "tests/support/transcript.h"

TestSuite(input, .init = enter_scratch, .fini = leave_scratch);

static void write_log(void)
{
    must_run("seq 30000 | sed 's/.*/close(&) = 0/' >log");
}

Test(input, encodings_give_the_same_events)
{
    static const char *const encoders[] = {
        "gzip <log",
        "zstd <log",
        "zstd <log | gzip",
        "head -7 log | gzip; tail -n +8 log | gzip; head -c 100 /dev/zero",
        "head -7 log | zstd; tail -n +8 log | zstd",
        "printf '\\xff\\xfe'; iconv -t UTF-16LE log",
        "printf '\\xfe\\xff'; iconv -t UTF-16BE log",
    };
    write_log();
    must_run("cp log file");
    char *plain = copy_string(replayed("file", NEED_ANALYSIS));
    assert_contains(plain, "close(30000)=0\n");
    for (size_t i = 0; i < COUNT_OF(encoders); i++) {
        must_run("{ %s; } >file", encoders[i]);
        cr_assert(strcmp(replayed("file", NEED_ANALYSIS), plain) == 0, "%s", encoders[i]);
    }
    free(plain);
}

Test(input, compressed_data_that_breaks_off_gives_its_start_and_a_warning)
{
    write_log();
    must_run("gzip -k log; zstd -q log; truncate -s -50 log.gz log.zst");
    for (int i = 0; i < 2; i++) {
        const char *events = replayed(i ? "log.gz" : "log.zst", NEED_ANALYSIS);
        assert_contains(events, "close(1000)=0\n");
        assert_contains(events, "is damaged or cut short after line");
    }
}

Test(input, bad_paths_are_named)
{
    write_log();
    assert_contains(replayed("log none", NEED_ANALYSIS), "failure: cannot open none: No such file");
    assert_contains(replayed(".", NEED_ANALYSIS), "failure: cannot read .: Is a directory");
    assert_contains(replayed("log ./log", NEED_ANALYSIS),
                    "failure: log and ./log are the same file");
}

Test(input, block_lists)
{
    write_text("list",
               "# made by hand\n7\r\n\n 18446744073709551615 \n18446744073709551616\n7x\n0");
    cr_assert_str_eq(replayed("list", NEED_BLOCKS),
                     "0 start 3 string8=list\n0 block 7\n0 block -1\n"
                     "0 note string12=list: cannot read line 5: 18446744073709551616\n"
                     "0 note string12=list: cannot read line 6: 7x\n0 block\n0 end 0 0 0 2\n");
    write_log();
    assert_contains(replayed("log", NEED_BLOCKS), "failure: log is no block list");
}

Test(input, merged_traces_keep_their_tasks_and_frames_apart)
{
    write_text("a", "5 00:00:01 close(1) = 0\n > /a() [0x1]\n5 00:00:03 close(3) = 0\n");
    write_text("b", "5 00:00:02 close(2) = 0\n > /b() [0x1]\n");
    const char *events = replayed("a b", NEED_EVERYTHING);
    assert_contains(events, "0 start 2 2 string8=a\n1:0 start 2 2 string8=b\n");
    assert_contains(events, "\n1:0 frame 2 0 1 string14=/b\n1:5 @2000000000 close(2)=0 stack=2");
    cr_assert(strstr(events, "close(1)") < strstr(events, "close(2)"));
    cr_assert(strstr(events, "close(2)") < strstr(events, "close(3)"));
    write_text("c", "close(1) = 0\n");
    assert_contains(replayed("a c", NEED_ANALYSIS), "no clock in common");
}
