/* What only a live tracer sends, in orders that a real run gives too rarely to test. */
#include <errno.h>

#include "tests/support/fake_tracer.h"

TestSuite(analysis, .init = start, .fini = end);

/* Returns the accesses as "op offset length file". */
static const char *finish(void)
{
    struct failure failure = {0};
    cr_assert(outputs->finish(outputs, &failure), "%s", failure.message);
    outputs = NULL;
    return csv_columns("out/2fileref.csv", "op offset length inode | tr ',\\n' ' ;'");
}

Test(analysis, a_call_in_flight_keeps_its_file_and_a_close_its_successor)
{
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    entered(2, CALL_read, 3);
    entered(1, CALL_close, 3);
    called(2, CALL_read, 3, 10, CALL_WAS_ENTERED);
    opened(2, "/b", O_RDONLY, 3, 100, 0);
    called(1, CALL_close, 3, 0, CALL_WAS_ENTERED);
    called(2, CALL_read, 3, 20, 0);
    cr_assert_str_eq(finish(), "read 0 10 1;read 0 20 2;");
}

Test(analysis, withdrawn_and_restarted_calls_never_happened)
{
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    called(1, CALL_read, 3, 10, 0);
    entered(1, CALL_close, 3);
    called(1, CALL_close, 3, 0, CALL_WAS_ENTERED | CALL_WITHDRAWN);
    called(1, CALL_read, 3, -ERESTARTSYS, 0);
    called(1, CALL_read, 3, 20, 0);
    cr_assert_str_eq(finish(), "read 0 10 1;read 10 20 1;");
    assert_number(json_file_integer("out/summary.json", "calls"), 3);
    assert_number(json_file_integer("out/summary.json", "errors"), 0);
}

Test(analysis, a_size_seen_during_a_write_is_stale)
{
    opened(1, "/a", O_WRONLY | O_APPEND, 3, 100, 0);
    entered(1, CALL_write, 3);
    opened(2, "/a", O_RDONLY, 4, 110, 0);
    called(1, CALL_write, 3, 10, CALL_WAS_ENTERED);
    entered(2, CALL_openat, AT_FDCWD);
    called(1, CALL_write, 3, 10, 0);
    opened(2, "/a", O_RDONLY, 5, 110, CALL_WAS_ENTERED);
    called(1, CALL_write, 3, 10, 0);
    opened(2, "/a", O_RDONLY, 6, 500, 0);
    called(1, CALL_write, 3, 10, 0);
    cr_assert_str_eq(finish(), "write 100 10 1;write 110 10 1;write 120 10 1;write 500 10 1;");
}

Test(analysis, overlaps_and_lost_results_are_counted)
{
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    entered(1, CALL_read, 3);
    called(2, CALL_read, 3, 10, 0);
    called(1, CALL_read, 3, 10, CALL_WAS_ENTERED);
    called(1, CALL_read, 3, 10, 0);
    call(1, CALL_read, 3, 0, 0)->flags &= ~(uint32_t)KNOWN_RESULT;
    send();
    called(2, CALL_read, 3, 10, 0);
    finish();
    assert_number(json_file_integer("out/summary.json", "unordered_accesses"), 2);
    assert_number(json_file_integer("out/summary.json", "unfinished_transfers"), 1);
    assert_number(json_file_integer("out/summary.json", "assumed_offsets"), 1);
}

Test(analysis, an_exabyte_read_is_counted_at_once)
{
    finish();
    sink = analysis_open(
        &(struct analysis_options){.report = true, .folder = "out", .policies = "lru"},
        &(struct failure){0});
    start_trace("one");
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    for (int i = 0; i < 10; i++)
        called(1, CALL_read, 3, INT64_C(1) << 60, 0);
    cr_assert(outputs->finish(outputs, &(struct failure){0}));
    assert_number(json_file_integer("out/summary.json", "bytes_read"), INT64_MAX);
}

static void described(int fd, uint64_t offset, int twin_fd, uint64_t generation)
{
    struct event *event = begin(EVENT_DESCRIPTOR, 1);
    event->descriptor.fd = fd;
    event->descriptor.offset = offset;
    event->descriptor.twin_tid = twin_fd ? 2 : 0;
    event->descriptor.twin_fd = twin_fd;
    attach_file(SLOT_SUBJECT, "/a", 1000, generation);
    send();
}

Test(analysis, descriptions_correct_share_or_replace)
{
    opened(1, "/a", O_RDONLY, 3, 1000, 0);
    described(4, 50, 3, 0);
    called(1, CALL_read, 4, 10, 0);
    called(1, CALL_read, 3, 10, 0);
    described(3, 200, 0, 0);
    called(1, CALL_read, 4, 10, 0);
    described(3, 7, 0, 1);
    called(1, CALL_read, 3, 10, 0);
    cr_assert_str_eq(finish(), "read 50 10 1;read 60 10 1;read 200 10 1;read 7 10 2;");
    assert_number(csv_number("out/files.csv", "id", "1", "opens"), 1);
}

Test(analysis, traces_share_files_only_on_one_host)
{
    for (host = 0; host < 3; host++) {
        if (host)
            start_trace(host == 1 ? "two" : "one");
        opened(1, "/a", O_RDONLY, 3, 100, 0);
    }
    for (host = 0; host < 3; host++)
        called(1, CALL_read, 3, 10, 0);
    cr_assert_str_eq(finish(), "read 0 10 1;read 0 10 2;read 0 10 1;");
    assert_number(json_file_integer("out/summary.json", "processes"), 3);
    cr_assert_str_eq(csv_cell("out/files.csv", "id", "2", "host"), "two");
}

static void end_with_bias(uint64_t bias)
{
    static const int64_t durations[] = {5000, 5000, 6000, 400};
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        call(1, CALL_read, 3, 1, KNOWN_DURATION | (i == 3 ? CALL_UNSTOPPED : 0))->duration =
            durations[i];
        send();
    }
    struct event *event = begin(EVENT_END, 0);
    event->end.stops = event->end.stopped_calls = 3;
    event->end.stop_cost = 1000;
    event->end.duration_bias = bias;
    send();
    finish();
}

Test(analysis, latencies_lose_the_cost_of_a_stop)
{
    end_with_bias(4000);
    assert_number(csv_number("out/syscalls.csv", "name", "read", "total_ns"), 4400);
    assert_number(csv_number("out/files.csv", "path", "/a", "read_ns"), 4400);
    assert_number(json_file_integer("out/summary.json", "estimated_tracer_ns"), 3000);
}

Test(analysis, a_bias_longer_than_the_calls_is_not_believed)
{
    end_with_bias(50000);
    cr_assert(json_file_integer("out/summary.json", "latency_bias_ns") <= 5050);
}

static void frame(uint64_t id, uint64_t caller, const char *function, const char *module)
{
    struct event *event = begin(EVENT_FRAME, 1);
    event->frame.id = id;
    event->frame.caller = caller;
    builder_attach_string(&builder, ATTACH_STRING, SLOT_FUNCTION, function);
    builder_attach_string(&builder, ATTACH_STRING, SLOT_MODULE, module);
    send();
}

Test(analysis, stacks_are_folded_and_findings_name_their_site)
{
    frame(1, 0, "main", "/bin/app");
    frame(2, 1, "next;byte", "/bin/app");
    frame(3, 2, "getc", "/lib/libc.so.6");
    opened(1, "/a", O_RDONLY, 3, 5000, 0);
    for (int i = 0; i < 2010; i++) {
        call(1, CALL_read, 3, 1, 0)->stack = i < 10 ? 1 : 3;
        send();
    }
    finish();
    cr_assert_str_eq(read_text("out/stacks.folded"), "main 10\nmain;next:byte;getc 2000\n");
    assert_number(csv_number("out/call_sites.csv", "function", "byte", "bytes_read"), 2000);
    cr_assert_str_eq(csv_cell("out/findings.csv", "kind", "tiny-reads", "call_site"),
                     "next;byte (app)");
}

static void hit(int tid, const char *label)
{
    begin(EVENT_PROBE, tid)->probe.is_return = strstr(label, "%return") != NULL;
    builder_attach_string(&builder, ATTACH_STRING, SLOT_SUBJECT, label);
    send();
}

Test(analysis, probed_functions_get_their_own_threads_work_once)
{
    opened(1, "/a", O_RDONLY, 3, 5000, 0);
    hit(1, "outer");
    hit(1, "inner");
    called(1, CALL_read, 3, 1, 0);
    hit(1, "outer");
    called(1, CALL_read, 3, 10, 0);
    called(2, CALL_read, 3, 1000, 0);
    hit(1, "outer%return");
    hit(1, "inner%return");
    called(1, CALL_read, 3, 100, 0);
    hit(1, "outer%return");
    hit(1, "lonely");
    finish();
    cr_assert_str_eq(csv_columns("out/functions.csv", "function calls returns total_ns syscalls "
                                                      "reads writes bytes_read bytes_written"),
                     "outer,2,2,9000,3,3,0,111,0\ninner,1,1,6000,2,2,0,11,0\n");
}

Test(analysis, samples_reach_the_tables)
{
    for (uint64_t i = 1; i <= 2; i++) {
        struct process_sample sample = {.user_time = i, .resident_bytes = 9000 / i};
        begin(EVENT_SAMPLE, 1);
        builder_attach(&builder, ATTACH_WORDS, SLOT_SUBJECT, &sample, sizeof sample);
        send();
        struct event *event = begin(EVENT_RESIDENCY, 1);
        event->residency.mapped_bytes = 16384;
        event->residency.resident_bytes = 8192 / i;
        attach_file(SLOT_SUBJECT, "/a", 0, 0);
        send();
    }
    finish();
    assert_number(count_lines(read_text("out/samples.csv")), 3);
    assert_number(csv_number("out/processes.csv", "pid", "1", "sampled_user_ns"), 2);
    assert_number(csv_number("out/processes.csv", "pid", "1", "sampled_peak_resident_bytes"), 9000);
    assert_number(csv_number("out/files.csv", "path", "/a", "sampled_resident_bytes"), 8192);
    assert_number(csv_number("out/files.csv", "path", "/a", "mapped_bytes"), 16384);
}

Test(analysis, a_report_on_the_way_does_not_end_the_trace)
{
    struct failure failure = {0};
    char top[512] = "";
    opened(1, "/a", O_RDONLY, 3, 5000, 0);
    called(1, CALL_read, 3, 10, 0);
    FILE *stream = fmemopen(top, sizeof top, "w");
    analysis_print_top(sink, stream);
    fclose(stream);
    assert_contains(top, "10 B");
    cr_assert(analysis_report_now(sink, &failure));
    assert_number(json_file_integer("out/summary.json", "bytes_read"), 10);
    called(1, CALL_read, 3, 5, 0);
    cr_assert_str_eq(finish(), "read 0 10 1;read 10 5 1;");
}

static char name_of_3[64];

static void note_name_of_3(struct sink *self, const struct event *event,
                           const struct effect *effect)
{
    (void)self, (void)event;
    struct descriptor_facts facts;
    snprintf(name_of_3, sizeof name_of_3, "%s",
             effect_describe(effect, 3, &facts) ? facts.name : "");
}

static bool finish_nothing(struct sink *self, struct failure *failure)
{
    (void)self, (void)failure;
    return true;
}

Test(analysis, an_effect_names_descriptors_as_of_the_calls_entry)
{
    finish();
    sink = &(struct sink){.event = note_name_of_3, .finish = finish_nothing, .uses_effects = true};
    start_trace("one");
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    entered(1, CALL_close, 3);
    assert_str(name_of_3, "/a");
    called(2, CALL_read, 3, -EBADF, 0);
    assert_str(name_of_3, "");
    opened(2, "/b", O_RDONLY, 3, 101, 0);
    called(1, CALL_close, 3, 0, CALL_WAS_ENTERED);
    assert_str(name_of_3, "/a");
    opened(1, "/c", O_RDONLY, 4, 102, 0);
    call(1, CALL_dup2, 4, 3, 0)->args[1] = 3;
    send();
    assert_str(name_of_3, "/b");
    called(1, CALL_read, 3, 1, 0);
    assert_str(name_of_3, "/c");
    outputs->finish(outputs, &(struct failure){0});
}

Test(analysis, after_lost_events_offsets_are_assumed_and_the_report_says_so)
{
    opened(1, "/a", O_RDONLY, 3, 100, 0);
    called(1, CALL_read, 3, 10, 0);
    begin(EVENT_LOST, 1)->lost.count = 7;
    send();
    called(1, CALL_read, 3, 10, 0);
    finish();
    assert_contains(read_text("out/summary.json"), "At least 7 events were lost");
    assert_contains(read_text("out/summary.json"), "The offset is assumed for 1 of");
}

/* A recording can hold anything. The sanitizers are the judge here, and so is getting a report. */
Test(analysis, nonsense_is_survived)
{
    static const char *const names[] = {"/a", "/a/b", "b",        "..",
                                        "",   "/",    "pipe:[1]", "/proc/self/fd/3"};
    static const int64_t values[] = {0,  1,  2,        3,       3,         4,
                                     -1, -2, AT_FDCWD, O_CREAT, INT64_MAX, INT64_MIN};
    unsigned seed = 1;
#define ANY(array) (array)[(size_t)rand_r(&seed) % COUNT_OF(array)]
    for (int i = 0; i < 60000; i++) {
        int kind = rand_r(&seed) % 60;
        struct event *event = begin(kind < EVENT_BLOCK ? kind
                                    : kind < 20        ? EVENT_ENTER
                                                       : EVENT_CALL,
                                    rand_r(&seed) % 4);
        do
            event->call = rand_r(&seed) % CALL_COUNT;
        while (!syscall_row(event->call)->operation && rand_r(&seed) % 50);
        event->flags = KNOWN_ARGUMENTS | KNOWN_RESULT | ((uint32_t)rand_r(&seed) & 0x1fff);
        event->pid = rand_r(&seed) % 3;
        event->time = ANY(values);
        event->duration = ANY(values);
        event->result = rand_r(&seed) % 7 - 2;
        event->stack = (uint32_t)rand_r(&seed) % 4;
        for (int slot = 0; slot <= SLOT_COMMAND; slot++) {
            uint64_t words[16];
            for (size_t word = 0; word < COUNT_OF(words); word++)
                words[word] = (uint64_t)ANY(values);
            event->args[slot % MAX_ARGUMENTS] = words[1];
            if (rand_r(&seed) % 4)
                builder_attach_string(&builder, ATTACH_STRING, slot, ANY(names));
            if (rand_r(&seed) % 4 == 0)
                builder_attach_string(&builder, ATTACH_NAME, slot, ANY(names))->flags = i & 2;
            if (rand_r(&seed) % 2 && event->call != CALL_ioctl)
                builder_attach(&builder, rand_r(&seed) % 2 ? ATTACH_IDENTITY : ATTACH_WORDS, slot,
                               words, sizeof words);
        }
        event->host = i > 30000;
        send();
    }
    finish();
    cr_assert(json_file_integer("out/summary.json", "calls") > 10000);
}
