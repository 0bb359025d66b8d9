#include "analysis/timeline/timeline.h"

#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stctrace/analysis.h"
#include "stctrace/clock.h"
#include "stctrace/event_builder.h"
#include "tests/support/shell.h"

#define ORIGIN (1700000000 * SECOND)

enum { ROOT = 10, DATA_FD = 3 };

static struct consumer *outputs;
static struct event_builder builder;
static json_t *document, *events;

static void clean_up(void)
{
    builder_free(&builder);
    json_decref(document);
    leave_scratch();
}

TestSuite(timeline, .init = enter_scratch, .fini = clean_up);
TestSuite(ctf, .init = enter_scratch, .fini = clean_up);

static struct event *begin(enum event_kind kind, int tid, int64_t time)
{
    struct event *event = builder_begin(&builder, kind);
    event->flags = KNOWN_TIME;
    event->pid = event->tid = tid;
    event->time = ORIGIN + time;
    return event;
}

static void attach(int slot, const char *text)
{
    builder_attach_string(&builder, ATTACH_STRING, slot, text);
}

static void send(void)
{
    outputs->event(outputs, &builder.event);
}

static struct event *begin_call(enum call_id call, int tid, int64_t time, int64_t duration,
                                int64_t result)
{
    struct event *event = begin(EVENT_CALL, tid, time);
    event->flags |= KNOWN_ARGUMENTS | KNOWN_DURATION | KNOWN_RESULT;
    event->call = call;
    event->duration = duration;
    event->result = result;
    event->args[0] = DATA_FD;
    return event;
}

static void send_read(int tid, int64_t time, int64_t duration)
{
    begin_call(CALL_read, tid, time, duration, 100)->args[2] = 4096;
    send();
}

static void send_fork(int child, int64_t time)
{
    struct event *event = begin(EVENT_TASK, child, time);
    event->task.creator_tid = event->task.parent_pid = ROOT;
    send();
}

static void send_sample(int pid, int64_t time, uint64_t faults)
{
    begin(EVENT_SAMPLE, pid, time);
    struct process_sample sample = {.user_time = 1500000, .minor_faults = faults};
    builder_attach(&builder, ATTACH_WORDS, SLOT_SUBJECT, &sample, sizeof sample);
    send();
}

static void send_probe(const char *label, int64_t time)
{
    begin(EVENT_PROBE, ROOT, time)->probe.is_return = strchr(label, '%') != NULL;
    attach(SLOT_SUBJECT, label);
    attach(SLOT_MESSAGE, "size=7");
    send();
}

/* One process, with `name` open as DATA_FD. */
static void start(struct sink *opened, const char *name)
{
    cr_assert(opened);
    outputs = fan_out_open(&opened, 1, NULL);
    begin(EVENT_START, 0, 0)->start.time_base = TIME_EPOCH;
    builder.event.start.promises = PROMISES_OF_A_TRACER;
    send();
    begin(EVENT_TASK, ROOT, 0);
    builder_attach(&builder, ATTACH_STRING, SLOT_COMMAND, "/bin/prog\0-v", 12);
    attach(SLOT_CWD, "/home");
    send();
    begin_call(CALL_openat, ROOT, 0, 500, DATA_FD)->args[0] = (uint64_t)AT_FDCWD;
    attach(1, name);
    builder_attach_string(&builder, ATTACH_NAME, SLOT_RESULT, name);
    send();
}

static void start_timeline(uint64_t limit, const char *name)
{
    start(timeline_open_within("t.json", limit, &(struct failure){0}), name);
}

static void finish(void)
{
    struct failure failure = {0};
    cr_assert(outputs->finish(outputs, &failure), "%s", failure.message);
}

static void finish_and_parse(uint64_t limit)
{
    cr_assert(freopen("said", "w", stderr));
    finish();
    fflush(stderr);
    struct stat status;
    cr_assert(stat("t.json", &status) == 0 && (uint64_t)status.st_size < limit);
    json_error_t error;
    document = json_load_file("t.json", JSON_REJECT_DUPLICATES, &error);
    cr_assert(document, "%s", error.text);
    events = json_object_get(document, "traceEvents");
}

static const char *text_of(const json_t *event, const char *key)
{
    const json_t *value = json_object_get(event, key);
    if (!value)
        value = json_object_get(json_object_get(event, "args"), key);
    return json_is_string(value) ? json_string_value(value) : "";
}

static long long number_of(const json_t *event, const char *key)
{
    const json_t *value = json_object_get(event, key);
    return json_integer_value(value ? value : json_object_get(json_object_get(event, "args"), key));
}

static long long nanoseconds_of(const json_t *event, const char *key)
{
    return llround(json_number_value(json_object_get(event, key)) * 1000);
}

static const json_t *find(const char *phase, const char *name, int nth)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "ph"), phase) == 0 && strcmp(text_of(event, "name"), name) == 0 &&
            nth-- == 0)
            return event;
    }
    cr_assert_fail("no %s event named %s", phase, name);
    return NULL;
}

static const char *track_name(const char *kind, int nth)
{
    return text_of(json_object_get(find("M", kind, nth), "args"), "name");
}

Test(timeline, a_slice_has_its_file_offset_and_result)
{
    start_timeline(1 << 20, "/d/data.bin");
    send_read(ROOT, 1001, 2050);
    send_read(ROOT, 3000, 100);
    begin_call(CALL_access, ROOT, 9000, 10, -2);
    attach(0, "missing");
    send();
    finish_and_parse(1 << 20);

    const json_t *first = find("X", "read data.bin", 0), *second = find("X", "read data.bin", 1);
    assert_number(nanoseconds_of(first, "ts"), 1001);
    assert_number(nanoseconds_of(first, "dur"), 2050);
    assert_number(nanoseconds_of(second, "ts"), 3051);
    cr_assert_str_eq(text_of(second, "file"), "/d/data.bin");
    assert_number(number_of(second, "offset"), 100);
    assert_number(number_of(second, "length"), 4096);
    assert_number(number_of(second, "result"), 100);
    cr_assert_str_eq(text_of(find("X", "access missing", 0), "file"), "/home/missing");
    cr_assert_str_eq(text_of(find("X", "access missing", 0), "error"), "ENOENT");
    cr_assert_str_eq(read_text("said"), "");
}

Test(timeline, a_close_names_the_file_that_it_had_on_entry)
{
    start_timeline(1 << 20, "/d/data.bin");
    begin_call(CALL_close, ROOT, 1000, 0, 0)->kind = EVENT_ENTER;
    send();
    begin_call(CALL_close, ROOT, 1000, 10, 0)->flags |= CALL_WAS_ENTERED;
    send();
    finish_and_parse(1 << 20);
    cr_assert_str_eq(text_of(find("X", "close data.bin", 0), "file"), "/d/data.bin");
}

Test(timeline, any_name_stays_text)
{
    start_timeline(1 << 20, "/d/\"a\\\n\x1b\xff\xc3\xa9");
    send_read(ROOT, 1000, 10);
    finish_and_parse(1 << 20);
    find("X", "read \"a\\\n\\x1b\\xff\xc3\xa9", 0);
}

Test(timeline, tracks_are_named_and_joined_by_arrows)
{
    start_timeline(1 << 20, "/d/data.bin");
    send_fork(11, 1000);
    begin(EVENT_EXEC, 11, 2000)->exec.former_tid = 11;
    builder_attach(&builder, ATTACH_STRING, SLOT_COMMAND, "/bin/cc\0a.c", 11);
    send();
    send_sample(11, 2500, 42);
    begin(EVENT_EXIT, 11, 3000);
    send();
    finish_and_parse(1 << 20);

    cr_assert_str_eq(track_name("process_name", 0), "/bin/cc a.c");
    cr_assert_str_eq(track_name("thread_name", 0), "cc");
    cr_assert_str_eq(track_name("process_name", 1), "/bin/prog -v");
    const json_t *tail = find("s", "fork", 0), *head = find("f", "fork", 0);
    assert_number(number_of(tail, "tid"), ROOT);
    assert_number(number_of(head, "tid"), 11);
    assert_number(number_of(head, "id"), number_of(tail, "id"));
    cr_assert(number_of(find("f", "exec", 0), "id") != number_of(head, "id"));
    assert_number(number_of(find("C", "sampled page faults", 0), "minor"), 42);
    const json_t *times = json_object_get(find("C", "sampled CPU time (ms)", 0), "args");
    assert_number(nanoseconds_of(times, "user"), 1500);
}

Test(timeline, a_probe_and_its_return_span_the_function)
{
    start_timeline(1 << 20, "/d/data.bin");
    send_probe("save", 1000);
    send_probe("tick", 2000);
    send_probe("save%return", 5000);
    finish_and_parse(1 << 20);
    cr_assert_str_eq(text_of(find("i", "tick", 0), "captures"), "size=7");
    assert_number(nanoseconds_of(find("b", "save", 0), "ts"), 1000);
    assert_number(nanoseconds_of(find("e", "save", 0), "ts"), 5000);
}

Test(timeline, merging_keeps_the_totals_the_long_calls_and_the_order)
{
    enum { LIMIT = 300000, READS = 400000, THREADS = 4 };
    start_timeline(LIMIT, "/d/data.bin");
    for (int i = 1; i < THREADS; i++)
        send_fork(ROOT + i, 600);
    int64_t time = 1000;
    for (int i = 0; i < READS; i++, time += 1000) {
        send_read(ROOT + i % THREADS, time, 700);
        if (i % 10 == 0)
            send_sample(ROOT, time, (uint64_t)i);
        if (i == READS / 2) {
            begin_call(CALL_fsync, ROOT, time + 700, 100 * MILLISECOND, 0);
            send();
            time += 100 * MILLISECOND;
        }
    }
    finish_and_parse(LIMIT);

    long long calls = 0, bytes = 0, busy_until[THREADS] = {0}, faults = 0, slices = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "name"), "sampled page faults") == 0)
            faults = number_of(event, "minor");
        bool merged = strcmp(text_of(event, "cat"), "merged") == 0;
        if (!merged && strcmp(text_of(event, "cat"), "call") != 0)
            continue;
        slices++;
        calls += merged ? number_of(event, "calls") : 1;
        bytes += merged || !strncmp(text_of(event, "name"), "read", 4)
                     ? number_of(event, merged ? "bytes" : "result")
                     : 0;
        long long *until = &busy_until[number_of(event, "tid") - ROOT];
        cr_assert(nanoseconds_of(event, "ts") >= *until);
        *until = nanoseconds_of(event, "ts") + nanoseconds_of(event, "dur");
    }
    assert_number(calls, READS + 2);
    assert_number(bytes, READS * 100LL);
    assert_number(faults, READS - 10);
    cr_assert(slices > 200, "only %lld slices are left", slices);
    assert_number(nanoseconds_of(find("X", "fsync data.bin", 0), "dur"), 100 * MILLISECOND);
    cr_assert(json_is_true(json_object_get(json_object_get(document, "otherData"), "merged")));
    assert_contains(read_text("said"), "runs of short calls are merged");
}

Test(timeline, too_many_tasks_are_left_out_and_counted)
{
    enum { LIMIT = 200000, TASKS = 5000 };
    start_timeline(LIMIT, "/d/data.bin");
    for (int i = 1; i <= TASKS; i++) {
        send_fork(ROOT + i, i * MILLISECOND);
        send_read(ROOT + i, i * MILLISECOND, 100);
        send_read(ROOT, i * MILLISECOND, 100);
        begin(EVENT_EXIT, ROOT + i, i * MILLISECOND + 100);
        send();
    }
    finish_and_parse(LIMIT);
    long long named = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        named += strcmp(text_of(json_array_get(events, i), "name"), "thread_name") == 0;
    long long left_out = number_of(json_object_get(document, "otherData"), "tasks_left_out");
    cr_assert(left_out > 0);
    assert_number(named + left_out, TASKS + 1);
    assert_contains(read_text("said"), "are left out");
}

static void send_absurd_times(void)
{
    static const int64_t extremes[] = {INT64_MAX, INT64_MIN, -1, 0, INT64_MAX - 1};
    for (size_t i = 0; i < 5000; i++) {
        begin_call(CALL_read, (int)(i % 7), 0, extremes[i / 5 % 5], extremes[i % 3])->time =
            extremes[i % 5];
        send();
    }
}

Test(timeline, damaged_events_still_make_a_valid_file)
{
    start_timeline(50000, "/d/data.bin");
    send_absurd_times();
    begin(EVENT_SAMPLE, ROOT, 0);
    send();
    finish_and_parse(50000);
    find("M", "process_name", 0);
}

Test(timeline, nothing_is_left_without_events)
{
    struct failure failure = {0};
    outputs = fan_out_open(
        (struct sink *[]){timeline_open("t.json", &failure), ctf_open("trace", &failure)}, 2, NULL);
    finish();
    cr_assert(access("t.json", F_OK) != 0 && access("trace", F_OK) != 0);
}

static const char *finish_and_print(void)
{
    finish();
    if (shell("command -v babeltrace2").status != 0)
        cr_skip_test("babeltrace2 is not installed");
    return must_run("babeltrace2 --clock-seconds trace").out;
}

Test(ctf, babeltrace_reads_every_kind_of_event)
{
    start(ctf_open("trace", &(struct failure){0}), "/d/\xff.bin");
    send_read(ROOT, 1000, 500);
    send_fork(11, 2000);
    send_read(11, 600, 100);
    send_sample(11, 2500, 42);
    send_probe("save", 3000);
    begin(EVENT_SIGNAL, 11, 4000)->signal.number = 17;
    send();
    begin(EVENT_EXIT, 11, 5000)->exit.wait_status = 256;
    send();
    const char *printed = finish_and_print();
    assert_contains(printed, "[1700000000.000001500] (+0.000001000) read: "
                             "{ host = 0, pid = 10, tid = 10 }, { file = \"/d/\\\\xff.bin\", "
                             "target = \"\", fd = 3, offset = 0, length = 4096, result = 100, "
                             "error = \"\", start = 1700000000000001000, duration = 500 }");
    assert_contains(printed, "start = 1700000000000000600, duration = 100 }");
    assert_contains(printed, "command = \"/bin/prog -v\"");
    assert_contains(printed, "minor_faults = 42, major_faults = 0");
    assert_contains(printed, "{ label = \"save\", captures = \"size=7\" }");
    assert_contains(printed, "name = \"SIGCHLD\"");
    assert_contains(printed, "wait_status = 256");
}

Test(ctf, many_packets_with_damaged_times_lose_nothing)
{
    start(ctf_open("trace", &(struct failure){0}), "/d/data.bin");
    send_absurd_times();
    assert_number(count_lines(finish_and_print()), 5002);
}
