#include "tests/support/tracing.h"
#include "tracer/arch/stamps.h"

static void require_fast_path(void)
{
    enter_scratch();
    if (!stamps_usable())
        cr_skip_test("this machine cannot have the fast path");
}

TestSuite(fast_path, .init = require_fast_path, .fini = leave_scratch);

static void trace_case(const char *name)
{
    assert_ok(shell(TRACE "--tables $TRACEES/hot_calls %s", name));
}

static void assert_engaged(long long at_least)
{
    long long unstopped = summary_figure("unstopped_calls");
    cr_assert(unstopped >= at_least, "only %lld calls did not stop", unstopped);
}

static void assert_expected_bytes(void)
{
    char *expected = (char *)read_text("expected"), name[32];
    for (int file = 0; file < 8; file++) {
        snprintf(name, sizeof name, "/file%d", file);
        assert_number(file_figure(name, "bytes_read"), strtoll(expected, &expected, 10));
    }
}

/* Everything but time: the accesses in order, the counts by file and the counts by call. */
static void assert_same_as_unpatched(const char *program)
{
    for (int patched = 0; patched < 2; patched++) {
        assert_ok(shell("rm -f alias mixed stream; " TRACE "--tables %s %s mixture | cat",
                        patched ? "" : "--no-patch", program));
        must_run("{ cut -d, -f4- out/2fileref.csv; cut -d, -f1-3 out/syscalls.csv | sort; "
                 "cut -d, -f1-8 out/files.csv | grep -v pipe:; } > account%d",
                 patched);
        if (!patched)
            assert_number(summary_figure("unstopped_calls"), 0);
    }
    must_run("diff account0 account1 | head");
    assert_engaged(60000);
}

Test(fast_path, counts_two_million_reads_to_the_byte)
{
    assert_ok(shell(TRACE "$TRACEES/hot_calls many-reads"));
    assert_number(file_figure("/data", "reads"), 2000000);
    assert_number(file_figure("/data", "bytes_read"), 16000000);
    cr_assert(summary_figure("stops") < 20000);
}

Test(fast_path, agrees_with_stopping)
{
    assert_same_as_unpatched("$TRACEES/hot_calls");
}

Test(fast_path, agrees_with_stopping_in_a_static_program)
{
    must_run("gcc -static -O2 -D_GNU_SOURCE -I$SOURCE -o static $SOURCE/tests/tracees/hot_calls.c");
    assert_same_as_unpatched("./static");
}

Test(fast_path, agrees_with_stopping_under_musl)
{
    must_run("musl-gcc -O2 -D_GNU_SOURCE -I$SOURCE -idirafter /usr/include -idirafter "
             "/usr/include/$(gcc -print-multiarch) -o musl $SOURCE/tests/tracees/hot_calls.c");
    assert_same_as_unpatched("./musl");
}

Test(fast_path, works_in_go)
{
    must_run("GOCACHE=$PWD/cache GOPATH=$PWD/go CGO_ENABLED=0 go build -o readers "
             "$SOURCE/tests/tracees/hot_goroutines.go");
    assert_ok(shell(TRACE "./readers"));
    assert_number(file_figure("/data", "bytes_read"), 1600000);
    assert_engaged(150000);
}

Test(fast_path, binds_racing_descriptors_to_the_right_files)
{
    trace_case("racing-descriptors");
    assert_expected_bytes();
    assert_engaged(220000);
}

Test(fast_path, loses_and_repeats_nothing_when_signals_interrupt_the_stub)
{
    trace_case("racing-descriptors with-signals");
    assert_expected_bytes();
    assert_engaged(100000);

    trace_case("copies-under-signals");
    assert_engaged(10000);
    assert_str(must_run("awk -F, '$7 == 16 { step = $4 == \"read\" ? 16 : 32; "
                        "wrong += $6 != step * count[$4]++ } "
                        "END { print count[\"read\"], count[\"write\"], wrong }' out/2fileref.csv")
                   .out,
               "20000 20000 0\n");
}

Test(fast_path, keeps_the_processors_flags)
{
    trace_case("flags-survive");
    assert_number(csv_number("out/syscalls.csv", "name", "lseek", "calls"), 200000);
    assert_engaged(100000);
}

Test(fast_path, counts_a_killed_programs_last_write)
{
    trace_case("killed-in-loop");
    char name[32];
    for (int file = 0; file < 8; file++) {
        snprintf(name, sizeof name, "/file%d", file);
        assert_number(file_figure(name, "bytes_written"),
                      strtoll(must_run("stat -c %%s .%s", name).out, NULL, 10));
    }
    assert_engaged(70000);
}

Test(fast_path, gives_children_lanes_of_their_own)
{
    trace_case("children");
    assert_number(file_figure("/data", "reads"), 92000);
    assert_number(file_figure("/borrowed", "reads"), 100);
    assert_str(must_run("awk -F, '$7 == 8 { reads[$2]++ } END { for (pid in reads) print "
                        "reads[pid] }' out/2fileref.csv | sort -n | xargs")
                   .out,
               "100 10000 10000 10000 10000 52000\n");
    assert_engaged(90000);
}

Test(fast_path, stops_for_a_descriptor_that_no_traced_call_made)
{
    trace_case("descriptor-from-nowhere");
    assert_contains(must_run("cut -d, -f4,6,7 out/2fileref.csv").out,
                    "read,0,5\nread,5,4\nread,9,3\n");
    assert_engaged(5000);
}

Test(fast_path, patches_afresh_after_dlclose)
{
    for (int bias = 0; bias < 2; bias++)
        must_run(
            "echo '.globl own_pread; own_pread: xor %%r10d, %%r10d; mov $17, %%eax; syscall; "
            "add $%d, %%rax; ret' | gcc -shared -Wl,-z,noexecstack -xassembler - -o library%d.so",
            bias, bias);
    trace_case("libraries ./library0.so ./library1.so");
    assert_number(file_figure("/data", "reads"), 20000);
    assert_engaged(19000);
}

Test(fast_path, adds_no_call_once_the_program_has_a_sandbox)
{
    for (int run = 0; run < 5; run++)
        trace_case("sandbox-while-busy");
    assert_engaged(1000);
}

Test(fast_path, stays_off_under_an_inherited_filter_that_would_kill_it)
{
    assert_ok(
        shell("$TRACEES/hazards run-under-filter " TRACE "$TRACEES/hot_calls mapped-over-stub"));
    assert_number(summary_figure("unstopped_calls"), 0);
}

Test(fast_path, gives_way_when_the_program_maps_over_the_stub)
{
    trace_case("mapped-over-stub");
    assert_number(file_figure("/data", "reads"), 4000);
    assert_engaged(1000);
}

Test(fast_path, follows_no_pointer_that_the_kernel_did_not)
{
    trace_case("bad-pointers");
    assert_number(csv_number("out/syscalls.csv", "name", "statx", "errors"), 2000);
    assert_number(csv_number("out/syscalls.csv", "name", "splice", "calls"), 2000);
    assert_engaged(7000);
}

Test(fast_path, says_so_if_the_program_overwrites_its_log)
{
    trace_case("overwritten-lane");
    assert_contains(read_text("out/summary.json"), "overwrote");
}

Test(fast_path, goes_unnoticed_by_programs_that_could_notice)
{
    const char *const names[] = {"limited-afterwards", "single-stepped", "rewritten-text"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        trace_case(names[i]);
        assert_engaged(1000);
    }
    cr_assert(summary_figure("stops") < 1000, "a hot mprotect of other memory need not stop");
}

/* A write that overlaps dup2 itself may go to either file; no other may. */
Test(fast_path, follows_a_log_that_is_rotated_under_its_writer)
{
    trace_case("rotated-log");
    char name[32];
    for (int file = 0; file < 8; file++) {
        snprintf(name, sizeof name, "/file%d", file);
        long long size = strtoll(must_run("stat -c %%s .%s", name).out, NULL, 10);
        cr_assert(llabs(file_figure(name, "bytes_written") - size) <= 4, "%s", name);
    }
}

Test(fast_path, finds_room_when_all_below_a_library_is_taken)
{
    trace_case("crowded-addresses");
    assert_engaged(1000);
}

Test(fast_path, never_shortens_the_long_call_of_another_thread)
{
    trace_case("long-calls-beside-patching");
}
