/* Stacks, samples, the timeline and CTF, as a user gets them from each source. */
#include "tests/support/shell.h"

TestSuite(timeline_e2e, .init = enter_scratch, .fini = leave_scratch);

#define COPY "dd if=data of=copy bs=1000 count=700 status=none"

static long count(const char *command)
{
    return strtol(shell("%s", command).out, NULL, 10);
}

Test(timeline_e2e, a_recording_gives_the_same_timeline_and_ctf)
{
    must_run("head -c 1M /dev/zero >data && "
             "$STCTRACE --record run --timeline live.json.gz --ctf live -- sh -c '" COPY
             "; true' && "
             "$STCTRACE --replay run --timeline again.json --ctf again");
    must_run("gzip -dc live.json.gz | cmp - again.json && diff -r live again");
    assert_number(count("grep -c '\"name\":\"read data\"' again.json"), 700);
    assert_number(count("grep -c '\"name\":\"write copy\".*\"offset\":699000,' again.json"), 1);
    assert_number(count("grep -c '\"ph\":\"f\".*\"name\":\"exec\"' again.json"), 2);
    assert_contains(read_text("again.json"), "\"args\":{\"name\":\"" COPY "\"}");
    assert_contains(read_text("again.json"), "sampled RSS");
    if (shell("command -v babeltrace2").status == 0)
        assert_number(count("babeltrace2 live | grep -c ' read: .*/data\"'"), 700);
}

Test(timeline_e2e, a_thread_has_the_name_that_it_gave_itself)
{
    must_run("$STCTRACE --timeline t.json -- \"$TRACEES/call_chain\"");
    assert_contains(read_text("t.json"), "\"thread_name\",\"args\":{\"name\":\"worker\"}");
}

Test(timeline_e2e, a_log_with_no_times_says_so)
{
    write_text("log", "openat(AT_FDCWD, \"/d/a\", O_RDONLY) = 3\n"
                      "read(3, \"\"..., 10) = 10\n"
                      "read(3, \"\"..., 10) = 4\n");
    must_run("$STCTRACE --replay log --timeline t.json --ctf trace");
    assert_contains(read_text("t.json"), "\"ts\":2,\"dur\":0,\"name\":\"read a\"");
    assert_contains(read_text("t.json"), "\"offset\":10,\"length\":10,\"result\":4}");
    assert_contains(read_text("t.json"), "the trace has no times");
    assert_contains(read_text("trace/metadata"), "The trace has no times");
}

Test(timeline_e2e, a_block_trace_has_a_slice_for_each_reference)
{
    write_text("blocks", "7\n8\n7\n");
    must_run("$STCTRACE --replay blocks --format blocks --timeline t.json");
    assert_number(count("grep -c '\"name\":\"block\",\"args\":{\"number\":7}' t.json"), 2);
}

Test(timeline_e2e, outputs_that_cannot_be_made_fail_before_the_program_starts)
{
    write_text("plain", "");
    static const char *const options[] = {"--timeline no/t.json", "--ctf no/trace", "--ctf plain"};
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++) {
        struct outcome outcome = shell("$STCTRACE %s -- touch ran", options[i]);
        assert_number(outcome.status, 1);
        assert_contains(outcome.err, "cannot create");
    }
    must_run("test ! -e ran");
}

Test(timeline_e2e, a_full_disk_is_an_error)
{
    struct outcome outcome = shell("$STCTRACE --timeline /dev/full -- true");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "No space left on device");
}

Test(timeline_e2e, stacks_survive_a_recording)
{
    must_run("$STCTRACE --stacks --record run --out live -- \"$TRACEES/call_chain\" && "
             "$STCTRACE --stacks --replay run --out again");
    assert_contains(read_text("live/stacks.folded"),
                    "main;recurse;recurse;recurse;say;say_inline;");
    must_run("cmp live/stacks.folded again/stacks.folded");
    assert_contains(read_text("again/report.html"), "on_signal");

    must_run("$STCTRACE --stacks --record alone -- $TRACEES/call_chain && $STCTRACE --replay alone "
             "--out kept");
    assert_contains(read_text("kept/stacks.folded"), "recurse;say;");
    assert_contains(
        must_run("$STCTRACE --record none true && $STCTRACE --stacks --replay none").err,
        "found no stacks");
}
