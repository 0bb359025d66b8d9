#include <unistd.h>

#include "stctrace/event_builder.h"
#include "tests/support/shell.h"
#include "tests/support/transcript.h"
#include "tracer/record/format.h"
#include "tracer/record/recorder.h"

TestSuite(record, .init = enter_scratch, .fini = leave_scratch);

enum { EVENTS_IN_SEVERAL_FRAMES = 20000 };

/* Of any width, and often one that was seen before. */
static uint64_t any_word(void)
{
    uint64_t word = (uint64_t)mrand48() << 32 ^ (uint64_t)lrand48();
    return lrand48() % 3 ? word >> lrand48() % 64 << lrand48() % 13
                         : (uint64_t)(lrand48() % 9) * 1000;
}

static void attach_anything(struct event_builder *builder)
{
    static const char *const texts[] = {"", "a", "/d/a", "/d/b", "/d/e/a", "b"};
    uint64_t words[40];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = any_word();
    int slot = (int)(lrand48() % 3) * 16;
    if (lrand48() % 2)
        builder_attach_string(builder, ATTACH_NAME, slot, texts[lrand48() % 6])->flags =
            lrand48() % 2;
    else
        builder_attach(builder, lrand48() % 2 ? ATTACH_WORDS : ATTACH_MEMORY_IN, slot, words,
                       (size_t)(lrand48() % 80) * 4)
            ->index = lrand48() % 2;
}

static const struct event *any_event(struct event_builder *builder)
{
    struct event *event = builder_begin(builder, lrand48() % 2 ? EVENT_CALL : EVENT_PROBE);
    event->call = event->kind == EVENT_CALL ? CALL_mmap : CALL_UNKNOWN;
    event->flags =
        KNOWN_ARGUMENTS | KNOWN_RESULT | KNOWN_TIME | KNOWN_DURATION | KNOWN_IP | KNOWN_NUMBER;
    event->abi = lrand48() % 2;
    event->number = lrand48() % 2;
    event->tid = (int32_t)any_word();
    event->pid = (int32_t)any_word();
    event->time = (int64_t)any_word();
    event->duration = (int64_t)any_word();
    event->result = (int64_t)any_word();
    event->stack = (uint32_t)any_word();
    event->ip = any_word();
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        event->args[i] = any_word();
    while (lrand48() % 2)
        attach_anything(builder);
    return event;
}

/* Returns the transcript of what went in. */
static char *record_random_events(const char *path, int count)
{
    struct failure failure = {0};
    struct sink *recorder = recorder_open(path, &failure);
    cr_assert_not_null(recorder, "%s", failure.message);
    struct transcript transcript = transcript_start(NEED_ANALYSIS);
    struct event_builder builder = {0};
    srand48(1);
    for (int i = 0; i < count; i++) {
        const struct event *event = i == 0           ? builder_begin(&builder, EVENT_START)
                                    : i == count - 1 ? builder_begin(&builder, EVENT_END)
                                                     : any_event(&builder);
        recorder->event(recorder, event, NULL);
        transcript.consumer.event(&transcript.consumer, event);
    }
    builder_free(&builder);
    cr_assert(recorder->finish(recorder, &failure), "%s", failure.message);
    return buffer_string(&transcript.text);
}

Test(record, any_events_come_back_the_same)
{
    char *expected = record_random_events("r", EVENTS_IN_SEVERAL_FRAMES);
    cr_assert(strcmp(replayed("r", NEED_ANALYSIS), expected) == 0);
    free(expected);
}

static void assert_start_then_warning(const char *path, const char *whole, const char *warning)
{
    const char *events = replayed(path, NEED_ANALYSIS);
    const char *note = strstr(events, "0 note string12=");
    cr_assert_not_null(note);
    assert_contains(note, warning);
    assert_contains(note, "\n0 end\n");
    size_t size = (size_t)(note - events);
    cr_assert(size > strlen(whole) / 4 && memcmp(events, whole, size) == 0);
}

Test(record, damage_costs_only_what_follows_it)
{
    char *whole = record_random_events("r", EVENTS_IN_SEVERAL_FRAMES);
    must_run("head -c -1000 r >cut; head -c -12 r >unmarked; cat r r >twice; cp r flipped;"
             "printf 'noise' | dd of=flipped bs=1 seek=$(($(wc -c <r) - 1000)) conv=notrunc");
    assert_start_then_warning("cut", whole, "cut is cut short");
    assert_start_then_warning("unmarked", whole, "unmarked is cut short");
    assert_start_then_warning("flipped", whole, "flipped is damaged after");
    assert_start_then_warning("twice", whole, "more data after its end");
    free(whole);
}

static const char *replay_header(uint32_t version, uint32_t features, uint32_t damage)
{
    struct recording_header header = {.version = version, .features = features};
    memcpy(header.magic, RECORDING_MAGIC, MAGIC_SIZE);
    header.checksum = header_checksum(&header) ^ damage;
    FILE *file = fopen("r", "we");
    cr_assert(file && fwrite(&header, sizeof header, 1, file) == 1 && fclose(file) == 0);
    return replayed("r", NEED_ANALYSIS);
}

Test(record, headers)
{
    assert_contains(replay_header(3, 0, 0), "failure: r is a recording of format version 3");
    assert_contains(replay_header(1, 4, 0), "failure: r is a recording with features (0x4)");
    assert_contains(replay_header(1, 0, 1), "failure: r is a recording with a damaged header");
    assert_contains(replay_header(1, 0, 0), "its whole frames hold 0 events");
}

Test(record, a_flush_makes_events_durable_and_newer_kinds_are_passed_over)
{
    struct failure failure = {0};
    struct sink *recorder = recorder_open("r", &failure);
    recorder->event(recorder, &(struct event){.kind = EVENT_START}, NULL);
    recorder->event(recorder, &(struct event){.kind = 200}, NULL);
    recorder->event(recorder, &(struct event){.kind = EVENT_BLOCK, .block.number = 5}, NULL);
    recorder->flush(recorder);
    const char *events = replayed("r", NEED_ANALYSIS);
    assert_contains(events, "0 start\n0 block 5\n");
    assert_contains(events, "1 events of kinds that only a newer stctrace knows");
    cr_assert(recorder->finish(recorder, &failure));
}

Test(record, no_event_leaves_things_as_they_were)
{
    struct failure failure = {0};
    write_text("old", "kept");
    for (int i = 0; i < 2; i++) {
        struct sink *recorder = recorder_open(i ? "old" : "new", &failure);
        cr_assert(recorder->finish(recorder, &failure));
    }
    cr_assert_str_eq(read_text("old"), "kept");
    cr_assert(access("new", F_OK) != 0);
}

Test(record, names_and_failures)
{
    free(record_random_events("r.%h.%p.%%", 2));
    must_run("test -s \"r.$(uname -n).%d.%%\"", getpid());
    struct failure pattern = {0}, folder = {0}, full = {0};
    cr_assert_null(recorder_open("r%", &pattern));
    assert_contains(pattern.message, "a % is followed by");
    cr_assert_null(recorder_open("none/r", &folder));
    assert_contains(folder.message, "cannot create the recording none/r");
    struct sink *recorder = recorder_open("/dev/full", &full);
    recorder->event(recorder, &(struct event){.kind = EVENT_START}, NULL);
    cr_assert_not(recorder->finish(recorder, &full));
    assert_contains(full.message, "No space left");
}

/* Never make this sample again: it stands for the files that users keep. */
Test(record, version_1_opens_whole)
{
    must_run("cp $SOURCE/tests/data/version-1.* .");
    cr_assert_str_eq(replayed("version-1.stc", NEED_ANALYSIS), read_text("version-1.txt"));
}
