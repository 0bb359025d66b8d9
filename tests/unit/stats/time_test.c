/* Where the time went and what came from storage, from counters that a test can choose. */

#include "stctrace/clock.h"
#include "tests/support/fake_tracer.h"

TestSuite(time, .init = start, .fini = end);

enum { MIB = 1 << 20 };

static void timed(int tid, enum call_id id, int fd, int64_t result, int64_t duration,
                  uint32_t flags)
{
    call(tid, id, fd, result, KNOWN_DURATION | flags)->duration = duration;
    send();
    now += duration;
}

/* At `time` since the trace began, or now if that is later. */
static struct event *usage(int tid, int64_t time, int64_t cpu, int64_t queued)
{
    now = MAX(now, time);
    struct event *event = begin(EVENT_USAGE, tid);
    event->flags |= USAGE_HAS_TIMES | USAGE_HAS_STORAGE | USAGE_HAS_STOPS;
    event->usage.cpu_time = (uint64_t)cpu;
    event->usage.run_queue_time = (uint64_t)queued;
    return event;
}

static void report(void)
{
    struct failure failure = {0};
    begin(EVENT_END, 0);
    send();
    cr_assert(outputs->finish(outputs, &failure), "%s", failure.message);
    fflush(stderr);
}

static void assert_about(const char *key, double milliseconds)
{
    double actual = (double)json_file_integer("out/summary.json", key) / MILLISECOND;
    cr_assert_float_eq(actual, milliseconds, milliseconds / 50 + 0.1, "%s is %f ms", key, actual);
}

Test(time, a_pipe_is_no_file_io)
{
    call(1, CALL_openat, AT_FDCWD, 3, 0);
    builder_attach_string(&builder, ATTACH_NAME, SLOT_RESULT, "pipe:[7]");
    send();
    timed(1, CALL_read, 3, 1, 900 * MILLISECOND, CALL_UNSTOPPED);
    usage(1, SECOND, 100 * MILLISECOND, 0);
    send();
    report();
    assert_about("file_io_ns", 0);
    assert_about("compute_ns", 100);
    assert_about("other_wait_ns", 900);
    assert_contains(read_text("summary"), "Not bound by file I/O: for at least 90% of the run");
}

Test(time, each_thread_has_its_own)
{
    opened(2, "/a", O_RDWR, 3, 0, 0);
    timed(2, CALL_fsync, 3, 0, 800 * MILLISECOND, CALL_UNSTOPPED);
    usage(1, SECOND, 100 * MILLISECOND, 2 * MILLISECOND);
    send();
    usage(2, SECOND, 0, 0);
    send();
    report();
    assert_number(csv_number("out/threads.csv", "tid", "1", "syncing_ns"), 0);
    assert_number(csv_number("out/threads.csv", "tid", "1", "cpu_wait_ns"), 2 * MILLISECOND);
    assert_number(csv_number("out/threads.csv", "tid", "2", "syncing_ns"), 800 * MILLISECOND);
    assert_number(csv_number("out/processes.csv", "pid", "1", "cpu_ns"), 100 * MILLISECOND);
    assert_contains(read_text("summary"), "Bound by syncs");
}

Test(time, being_preempted_in_a_call_is_no_cost_of_the_call)
{
    opened(1, "/a", O_RDONLY, 3, MIB, 0);
    for (int i = 0; i < 1000; i++) {
        timed(1, CALL_lseek, 3, 0, i % 100 ? 200 : 10 * MILLISECOND, CALL_UNSTOPPED);
        timed(1, CALL_read, 3, 8, i % 200 ? 1000 : 10 * MILLISECOND, CALL_UNSTOPPED);
    }
    usage(1, 200 * MILLISECOND, 50 * MILLISECOND, 150 * MILLISECOND);
    send();
    report();
    assert_number(csv_number("out/syscalls.csv", "name", "lseek", "total_ns"), 200 * MICROSECOND);
    cr_assert_gt(csv_number("out/syscalls.csv", "name", "lseek", "measured_ns"), 100 * MILLISECOND);
    assert_about("file_io_ns", 1.2);
    assert_contains(read_text("summary"), "timed by a model");
    assert_contains(read_text("summary"), "Not bound by I/O");
}

Test(time, waiting_for_storage_counts_on_a_busy_machine_too)
{
    opened(1, "/a", O_RDONLY, 3, MIB, 0);
    for (int i = 0; i < 100; i++)
        timed(1, CALL_read, 3, 4096, 5 * MILLISECOND, CALL_UNSTOPPED);
    usage(1, 1600 * MILLISECOND, 100 * MILLISECOND, SECOND)->usage.storage_bytes[0] = 409600;
    send();
    report();
    assert_about("file_io_ns", 500);
    assert_contains(read_text("summary"), "Bound by file I/O");
}

Test(time, short_waits_for_storage_are_not_taken_for_the_tracers)
{
    opened(1, "/a", O_RDONLY, 3, 8 * MIB, 0);
    for (int i = 0; i < 2000; i++)
        timed(1, CALL_read, 3, 4096, 36 * MICROSECOND, 0);
    struct event *event = usage(1, 200 * MILLISECOND, 10 * MILLISECOND, 50 * MILLISECOND);
    event->usage.held_time = SECOND;
    event->usage.storage_bytes[0] = 2000 * UINT64_C(4096);
    send();
    report();
    assert_about("file_io_ns", 62);
    assert_contains(read_text("summary"), "mostly waiting for storage");
}

Test(time, the_tracers_delay_is_its_own_and_less_than_the_run)
{
    opened(1, "/a", O_RDONLY, 3, MIB, 0);
    for (int i = 0; i < 100; i++)
        timed(1, CALL_read, 3, 8, 9 * MILLISECOND, 0);
    usage(1, SECOND, 100 * MILLISECOND, 0)->usage.held_time = 5 * SECOND;
    send();
    struct event *own = begin(EVENT_USAGE, 0);
    own->usage.run_queue_time = 900 * MILLISECOND;
    send();
    report();
    assert_about("estimated_tracer_ns", 900);
    assert_about("file_io_ns", 0.05);
    assert_contains(read_text("summary"), "tracing took about 90% of the run");
}

Test(time, storage_bytes_go_to_the_file_whose_reads_were_slow)
{
    opened(1, "/warm", O_RDONLY, 3, 8 * MIB, 0);
    opened(1, "/cold", O_RDONLY, 4, 8 * MIB, 0);
    opened(1, "/log", O_WRONLY, 5, 0, 0);
    for (int i = 0; i < 128; i++) {
        timed(1, CALL_read, 3, 65536, 9 * MICROSECOND, CALL_UNSTOPPED);
        timed(1, CALL_read, 4, 65536, (i % 16 ? 9 : 900) * MICROSECOND, CALL_UNSTOPPED);
    }
    timed(1, CALL_write, 5, 10, MICROSECOND, CALL_UNSTOPPED);
    struct event *event = usage(1, 0, MILLISECOND, 0);
    event->usage.storage_bytes[0] = 9 * MIB;
    event->usage.storage_bytes[1] = 4096;
    send();
    report();
    assert_number(json_file_integer("out/summary.json", "storage_bytes_read"), 9 * MIB);
    assert_number(csv_number("out/files.csv", "path", "/cold", "storage_bytes_read"), 8 * MIB);
    assert_number(csv_number("out/files.csv", "path", "/warm", "storage_bytes_read"), 0);
    assert_number(csv_number("out/files.csv", "path", "/log", "storage_bytes_written"), 4096);
    cr_assert_float_eq((double)csv_number("out/files.csv", "path", "/cold", "read_p50_ns"), 9000,
                       630);
    cr_assert_float_eq((double)csv_number("out/files.csv", "path", "/cold", "read_p99_ns"), 9e5,
                       63e3);
}

Test(time, waits_beside_unexplained_storage_traffic_are_not_called_idle)
{
    usage(1, SECOND, 50 * MILLISECOND, 0)->usage.storage_bytes[0] = 100 * MIB;
    send();
    report();
    assert_contains(read_text("summary"), "May be bound by I/O that no read or write shows");
}

Test(time, a_sleep_is_not_put_down_to_what_was_fetched_before_it)
{
    usage(1, 60 * MILLISECOND, 50 * MILLISECOND, 0)->usage.storage_bytes[0] = 100 * MIB;
    send();
    usage(1, 2 * SECOND, MILLISECOND, 0)->usage.storage_bytes[0] = 4096;
    send();
    report();
    assert_contains(read_text("summary"), "Not bound by file I/O: for at least 97% of the run");
}

Test(time, threads_past_the_limit_share_a_row)
{
    for (int tid = 10; tid < 70010; tid++) {
        struct event *thread = begin(EVENT_TASK, tid);
        thread->task.creator_tid = 1;
        thread->task.clone_flags = CLONE_THREAD | CLONE_FILES | CLONE_VM;
        send();
        usage(tid, 0, 500, 0);
        send();
        begin(EVENT_EXIT, tid);
        send();
    }
    report();
    assert_number(json_file_integer("out/summary.json", "threads"), 70002);
    assert_number(json_file_integer("out/summary.json", "cpu_ns"), 70000 * 500);
    cr_assert_lt(count_lines(read_text("out/threads.csv")), 66000);
}
