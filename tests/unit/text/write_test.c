/* The listing of events that are made up here, so that every row and every order can be tried. */
#include <errno.h>
#include <jansson.h>

#include "stctrace/analysis.h"
#include "stctrace/clock.h"
#include "tests/support/shell.h"
#include "tracer/abi/contents.h"
#include "tracer/abi/formats/formats.h"
#include "tracer/arch/numbers.h"
#include "tracer/replay/replay.h"
#include "tracer/text/write/listing.h"
#include "tracer/text/write/logged.h"

TestSuite(write, .init = enter_scratch, .fini = leave_scratch);

enum {
    FIRST = 100,
    SECOND_TASK = 101,
    COMPLETE = KNOWN_ARGUMENTS | KNOWN_TIME | KNOWN_DURATION | KNOWN_RESULT
};

struct session {
    struct listing_options options;
    struct consumer *outputs;
};

static void send(struct session *session, struct event event)
{
    event.pid = FIRST;
    session->outputs->event(session->outputs, &event);
}

static void begin(struct session *session)
{
    struct failure failure = {0};
    session->options.output = "log";
    session->options.follow = session->options.column_given = true;
    struct sink *listing = listing_open(&session->options, &failure);
    cr_assert(listing, "%s", failure.message);
    session->outputs = fan_out_open(&listing, 1, NULL);
    send(session, (struct event){.kind = EVENT_START, .start = {SOURCE_LAUNCH, TIME_EPOCH, -3600}});
    send(session, (struct event){.kind = EVENT_TASK, .tid = FIRST});
    send(session, (struct event){.kind = EVENT_TASK, .tid = SECOND_TASK, .task = {FIRST}});
}

static const char *end(struct session *session)
{
    struct failure failure = {0};
    cr_assert(session->outputs->finish(session->outputs, &failure), "%s", failure.message);
    return read_text("log");
}

static struct event reading(enum event_kind kind, int tid, uint32_t flags, int64_t result)
{
    return (struct event){.kind = kind,
                          .tid = tid,
                          .flags = KNOWN_ARGUMENTS | KNOWN_TIME | flags,
                          .call = CALL_read,
                          .args = {3, 0x1000, 9},
                          .result = result,
                          .time = 1500,
                          .duration = SECOND};
}

Test(write, splits_a_call_only_when_another_line_falls_inside_it)
{
    struct session session = {.options = {.absolute = {true, 6}}};
    begin(&session);
    send(&session, reading(EVENT_ENTER, FIRST, 0, 0));
    send(&session, reading(EVENT_CALL, FIRST, KNOWN_RESULT, 0));
    send(&session, reading(EVENT_ENTER, FIRST, 0, 0));
    send(&session, reading(EVENT_ENTER, SECOND_TASK, 0, 0));
    send(&session, reading(EVENT_CALL, FIRST, KNOWN_RESULT, -ERESTARTSYS));
    send(&session, reading(EVENT_CALL, SECOND_TASK, 0, 0));
    send(&session, reading(EVENT_CALL, FIRST, CALL_DETACHED, 0));
    assert_str(end(&session), "100   23:00:00.000001 read(3, \"\", 9) = 0\n"
                              "100   23:00:00.000001 read(3,  <unfinished ...>\n"
                              "101   23:00:00.000001 read(3,  <unfinished ...>\n"
                              "100   23:00:01.000001 <... read resumed>0x1000, 9) = ? ERESTARTSYS "
                              "(To be restarted if SA_RESTART is set)\n"
                              "101   23:00:01.000001 <... read resumed> <unfinished ...>) = ?\n"
                              "100   23:00:00.000001 read(3,  <detached ...>\n");
}

Test(write, hands_a_threads_exec_to_its_leader)
{
    struct session session = {0};
    struct event exec = {
        .kind = EVENT_ENTER, .tid = SECOND_TASK, .flags = KNOWN_ARGUMENTS, .call = CALL_execve};
    begin(&session);
    send(&session, exec);
    send(&session, (struct event){.kind = EVENT_EXEC, .tid = FIRST, .exec = {SECOND_TASK}});
    send(&session, (struct event){.kind = EVENT_CALL,
                                  .tid = FIRST,
                                  .flags = KNOWN_ARGUMENTS | KNOWN_RESULT,
                                  .call = CALL_execve});
    send(&session, (struct event){.kind = EVENT_EXIT, .tid = FIRST, .exit = {0x86}});
    assert_str(end(&session), "101   execve(NULL, NULL, NULL <pid changed to 100 ...>\n"
                              "100   +++ superseded by execve in pid 101 +++\n"
                              "100   <... execve resumed>) = 0\n"
                              "100   +++ killed by SIGABRT (core dumped) +++\n");
}

Test(write, survives_a_loop_of_frames)
{
    struct session session = {.options = {.stacks = 1}};
    begin(&session);
    send(&session,
         (struct event){.kind = EVENT_FRAME, .frame = {.id = 1, .caller = 1, .module_offset = 16}});
    send(&session, (struct event){.kind = EVENT_CALL,
                                  .tid = FIRST,
                                  .flags = KNOWN_RESULT,
                                  .call = CALL_sync,
                                  .stack = 1});
    assert_str(end(&session), "100   sync() = 0\n > () [0x10]\n");
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 24;
}

/* Memory that is the same whenever it is read: mostly small numbers, so that pointers lead on. */
static size_t read_noise(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    size = address % 13 ? smaller(size, 600) : 0;
    for (size_t i = 0; i < size; i++) {
        uint64_t state = address + i, value = next_random(&state) * next_random(&state) >> 20;
        ((uint8_t *)out)[i] =
            (address + i) % 4 && address % 3 ? 0 : (uint8_t)(value % 3 ? value % 40 : value);
    }
    return size;
}

static int odd_ones_are_netlink(void *context, int fd)
{
    (void)context;
    return fd % 2 - 1;
}

static const struct memory_reader noise = {.read = read_noise,
                                           .netlink_protocol = odd_ones_are_netlink};

static uint64_t random_argument(const struct decoder *decoder, int slot, uint64_t *state)
{
    const struct format *format =
        resolve_format(decoder, argument_format(decoder->event->call, slot));
    uint64_t number = next_random(state);
    if (format && format->kind == FORMAT_CHOICE && number % 8) {
        size_t count = 1;
        while (format->names[count].text)
            count++;
        number = format->names[next_random(state) % count].value;
        return (int64_t)number < 0 ? 0 : number;
    }
    switch (syscall_row(decoder->event->call)->arguments[slot].kind) {
    case ARG_INT64:
    case ARG_SPLIT_INT64:
        return format == AS(signed) ? number : number % 64;
    case ARG_PAGES:
        return number % 100000 * 4096;
    default:
        return number % (next_random(state) % 2 ? 64 : 0xffff) + 1;
    }
}

static void make_call(struct event_builder *builder, enum call_id call, uint64_t *state)
{
    static const struct needs needs = {.string_limit = 32, .unabridged = true};
    struct event *event = builder_begin(builder, EVENT_CALL);
    *event = (struct event){.kind = EVENT_CALL,
                            .flags = COMPLETE,
                            .tid = FIRST,
                            .call = call,
                            .abi = syscall_number(ABI_X86_64, call) < 0 ? ABI_I386 : ABI_X86_64,
                            .time = 1700000000 * SECOND + (int64_t)next_random(state) % SECOND,
                            .duration = (int64_t)next_random(state)};
    struct decoder decoder = decoder_begin(NULL, event, NULL);
    const struct syscall *row = syscall_row(call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        event->args[slot] = random_argument(&decoder, slot, state);
        if (row->arguments[slot].kind == ARG_PATH || row->arguments[slot].role == ROLE_PATH)
            builder_attach_string(builder, ATTACH_STRING, slot, "/a, b) = \"<\3777>\n");
    }
    contents_capture(builder, PHASE_ENTRY, &noise, &needs);
    event->result = next_random(state) % 4 ? (int64_t)next_random(state) % 90 : -ENOENT;
    if (row->result == RESULT_PID || row->operation == OP_EXEC)
        event->result = -EAGAIN;
    contents_capture(builder, PHASE_EXIT, &noise, &needs);
}

enum { ROUNDS = 24 };

static const char *list_every_row(struct listing_options options)
{
    struct session session = {.options = options};
    struct event_builder builder = {0};
    uint64_t state = 1;
    session.options.unabridged = true;
    begin(&session);
    for (int i = 0; i < ROUNDS * (CALL_COUNT - 1); i++) {
        make_call(&builder, 1 + i / ROUNDS, &state);
        send(&session, builder.event);
    }
    builder_free(&builder);
    return end(&session);
}

struct checker {
    struct consumer consumer;
    struct event_builder expected;
    uint64_t state;
    int count;
};

static void need_every_call(struct consumer *consumer, struct needs *needs)
{
    (void)consumer;
    needs->analysed_calls = true;
    memset(&needs->calls, 0xff, sizeof needs->calls);
}

static void check_arguments(const struct event *parsed, const struct event *expected)
{
    const struct syscall *row = syscall_row(expected->call);
    struct decoder decoder = decoder_begin(NULL, expected, NULL);
    for (int slot = 0; slot < row->argument_count; slot++) {
        const struct argument *argument = &row->arguments[slot];
        const struct format *format =
            resolve_format(&decoder, argument_format(expected->call, slot));
        const char *path = event_string(expected, ATTACH_STRING, slot),
                   *found = event_string(parsed, ATTACH_STRING, slot);
        if (path) {
            cr_expect(found && strcmp(path, found) == 0, "%s loses %s", row->name, argument->name);
        } else if (parsed->flags & KNOWN_ARGUMENT(slot)) {
            cr_expect(parsed->args[slot] == expected->args[slot],
                      "%s: %s was %#lx, and comes back as %#lx", row->name, argument->name,
                      expected->args[slot], parsed->args[slot]);
        } else {
            bool is_number = format && !format->timing && argument->kind != ARG_POINTER;
            cr_expect(!is_number || !argument->role, "%s loses %s, %#lx", row->name, argument->name,
                      expected->args[slot]);
        }
    }
}

static void check_event(struct consumer *consumer, const struct event *parsed)
{
    struct checker *checker = (struct checker *)consumer;
    if (parsed->kind != EVENT_CALL)
        return;
    make_call(&checker->expected, 1 + checker->count++ / ROUNDS, &checker->state);
    const struct event *expected = &checker->expected.event;
    const char *name = syscall_row(expected->call)->name;
    cr_assert(parsed->call == expected->call, "a line of %s is lost", name);
    cr_expect(parsed->tid == FIRST && parsed->time == expected->time &&
                  parsed->duration == expected->duration && parsed->result == expected->result,
              "%s", name);
    check_arguments(parsed, expected);
}

Test(write, then_parse_keeps_every_known_field_of_every_row)
{
    list_every_row((struct listing_options){
        .absolute = {true, 9}, .since_epoch = true, .durations = {true, 9}});
    struct checker checker = {.consumer = {.needs = need_every_call, .event = check_event},
                              .state = 1};
    struct failure failure = {0};
    cr_assert(replay_run(&(struct replay_options){(char *[]){"log"}, 1, NULL}, &checker.consumer,
                         &failure),
              "%s", failure.message);
    assert_number(checker.count, ROUNDS * (CALL_COUNT - 1));
    builder_free(&checker.expected);
}

Test(write, gives_valid_json_and_an_explanation_for_every_row)
{
    const char *text = list_every_row((struct listing_options){.json = true, .explain = true});
    assert_number(count_lines(text), ROUNDS * (CALL_COUNT - 1));
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        json_error_t error;
        json_t *call =
            json_loadb(text, end - text,
                       JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
        cr_assert(call, "%s in %.*s", error.text, (int)(end - text), text);
        cr_assert(json_string_length(json_object_get(call, "explanation")) > 10);
        json_decref(call);
    }
}

static void json_put_value(struct buffer *out, struct span text)
{
    struct printer printer = {0};
    printer_start(&printer, &json_writer, out);
    print_logged(&printer, text);
    printer_free(&printer);
}

static void assert_converts(const char *text, const char *json)
{
    struct buffer out = {0};
    json_put_value(&out, (struct span){text, text + strlen(text)});
    assert_str(buffer_string(&out), json);
    buffer_free(&out);
}

Test(write, turns_values_into_json)
{
    assert_converts("{a=-1, b=0644, c=NULL, d=A|B, e=8*1024, ...}",
                    "{\"a\":-1,\"b\":\"0644\",\"c\":null,\"d\":\"A|B\",\"e\":8192}");
    assert_converts("\"\\303\\251\\377\\0\\x41\\n\\\"\"...", "\"\303\251\\\\xff\\u0000A\\n\\\"\"");
    assert_converts("3</a,b]\\76<char 1:3>>(deleted)",
                    "{\"fd\":3,\"name\":\"/a,b]>\",\"detail\":\"char 1:3\",\"deleted\":true}");
    assert_converts("[4<TCP:[1:2->3:4]>, 5]", "[{\"fd\":4,\"name\":\"TCP:[1:2->3:4]\"},5]");
    assert_converts("~[INT TERM]", "{\"all_but\":[\"INT\",\"TERM\"]}");
    assert_converts("[0] => [9]", "{\"in\":[0],\"out\":[9]}");
    assert_converts("{p=htons(80), t=5 /* a, b */}", "{\"p\":80,\"t\":5}");
}

Test(write, turns_any_text_into_json)
{
    static const char *const pieces[] = {"{",  "}",  "[",    "]",     "(",         ")",     "\"",
                                         "\\", ",",  " ",    "=",     " => ",      "<",     ">",
                                         "/",  "/*", "*/",   "...",   "1",         "-",     "a",
                                         "~",  "@",  "\377", "htons", "(deleted)", "*1024", "WIF"};
    uint64_t state = 2;
    for (int i = 0; i < 100000; i++) {
        struct buffer text = {0}, out = {0};
        for (uint64_t left = 1 + next_random(&state) % 9; left; left--)
            buffer_add_string(&text, pieces[next_random(&state) % COUNT_OF(pieces)]);
        json_put_value(&out, (struct span){text.bytes, text.bytes + text.size});
        json_t *value = json_loadb(out.bytes, out.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        if (!value)
            cr_assert_fail("%s gives %s", buffer_string(&text), buffer_string(&out));
        json_decref(value);
        buffer_free(&text);
        buffer_free(&out);
    }
}

Test(write, shows_a_probes_stack_unasked_and_no_other)
{
    struct session session = {.options.may_show_probes = true};
    begin(&session);
    send(&session, (struct event){.kind = EVENT_FRAME, .frame = {.id = 1, .module_offset = 16}});
    send(&session, (struct event){.kind = EVENT_SIGNAL, .tid = FIRST, .stack = 1, .signal = {2}});
    send(&session, (struct event){.kind = EVENT_PROBE, .tid = FIRST, .stack = 1});
    assert_str(end(&session), "100   --- SIGINT ---\n100   *** probe  ***\n > () [0x10]\n");
}

Test(write, survives_a_leader_that_supersedes_itself)
{
    struct session session = {0};
    begin(&session);
    send(&session, (struct event){.kind = EVENT_EXEC, .tid = FIRST, .exec = {(1LL << 32) + FIRST}});
    send(&session, (struct event){.kind = EVENT_EXIT, .tid = FIRST});
    assert_str(end(&session), "100   +++ exited with 0 +++\n");
}
