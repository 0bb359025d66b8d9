/*
 * The numbers are what offsetof gives with each release's headers. They stay the same from a minor
 * version's first release candidate on.
 */
#include "tracer/stack/python_layout.h"

#include "stctrace/memory.h"
#include "tracer/proc/page_cache.h"
#include "tracer/symbols/cpython.h"

enum { FIRST_TO_DESCRIBE_ITSELF = 13 };

#define BASIC_OBJECTS .kind_bit = 2, .object = {.type = 8, .type_name = 24}, .bytes = {16, 32}

static const struct python_layout fixed_layouts[] = {
    {.minor = 9,
     BASIC_OBJECTS,
     .interpreter = {.first = 32, .next = 0, .threads = 8},
     .thread = {.next = 8, .id = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.file = 104, .name = 112, .lines = 120, .first_line = 40},
     .string = {.state = 32, .length = 16, .ascii_data = 48, .wide_data = 72}},
    {.minor = 10,
     BASIC_OBJECTS,
     .interpreter = {.first = 32, .next = 0, .threads = 8},
     .thread = {.next = 8, .id = 176, .frame = 24, .activation = 48},
     .activation = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.file = 104, .name = 112, .lines = 120, .first_line = 40},
     .string = {.state = 32, .length = 16, .ascii_data = 48, .wide_data = 72}},
    {.minor = 11,
     BASIC_OBJECTS,
     .interpreter = {.first = 40, .next = 0, .threads = 16},
     .thread = {.next = 8, .id = 152, .activation = 56},
     .activation = {.frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .is_entry = 68},
     .code = {.file = 112, .name = 120, .lines = 136, .first_line = 72, .bytecode = 184},
     .string = {.state = 32, .length = 16, .ascii_data = 48, .wide_data = 72}},
    {.minor = 12,
     BASIC_OBJECTS,
     .interpreter = {.first = 40, .next = 0, .threads = 72},
     .thread = {.next = 8, .id = 136, .activation = 56},
     .activation = {.frame = 0, .previous = 8},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
     .code = {.file = 112, .name = 120, .lines = 136, .first_line = 68, .bytecode = 192},
     .string = {.state = 32, .length = 16, .ascii_data = 40, .wide_data = 56}},
};

/*
 * _Py_DebugOffsets is a row of words, with a group for each structure. Members are added from one
 * minor version to the next, so these say at which word a group, or a member that has moved, is.
 */
static const struct debug_words {
    uint8_t thread, thread_id, frame, code, object, bytes, string;
} debug_words[] = {
    {19, 24, 28, 34, 44, 64, 67}, /* 3.13 */
    {22, 27, 31, 39, 50, 74, 77},
    {22, 30, 39, 47, 58, 86, 89},
};

_Static_assert(OLDEST_PYTHON + COUNT_OF(fixed_layouts) == FIRST_TO_DESCRIBE_ITSELF &&
                   FIRST_TO_DESCRIBE_ITSELF + COUNT_OF(debug_words) == NEWEST_PYTHON + 1,
               "a row for each version");

static bool read_debug_offsets(uint32_t version, pid_t tid, uint64_t runtime,
                               struct python_layout *layout)
{
    enum { WORDS = 96, LARGEST_OFFSET = 1 << 16, UTF8_MEMBERS = 16 };
    uint64_t words[WORDS];
    if (!read_task_memory(tid, runtime, words, sizeof words) ||
        memcmp(words, CPYTHON_COOKIE, sizeof *words) != 0 || words[1] != version)
        return false;
    unsigned minor = cpython_minor(version);
    const struct debug_words *at = &debug_words[minor - FIRST_TO_DESCRIBE_ITSELF];
    const uint64_t *thread = words + at->thread, *frame = words + at->frame;
    const uint64_t *code = words + at->code, *object = words + at->object;
    const uint64_t *bytes = words + at->bytes, *string = words + at->string;
    bool own_bytecode = words[2] && minor >= 14; /* The word says that it is free-threaded. */
    *layout = (struct python_layout){
        .minor = minor,
        .own_bytecode = own_bytecode,
        .kind_bit = own_bytecode ? 8 : 2,
        .interpreter = {.first = words[5], .next = words[8], .threads = words[9]},
        .thread = {.next = thread[2], .frame = thread[4], .id = words[at->thread_id]},
        .frame = {.previous = frame[1],
                  .code = frame[2],
                  .instruction = frame[3],
                  .owner = frame[5],
                  .bytecode_index = own_bytecode ? frame[7] : 0},
        .code = {.file = code[1],
                 .name = code[2],
                 .lines = code[4],
                 .first_line = code[5],
                 .bytecode = code[9],
                 .bytecode_copies = own_bytecode ? code[10] : 0},
        .object = {.type = object[1], .type_name = object[3]},
        .bytes = {.size = bytes[1], .data = bytes[2]},
        .string = {.state = string[1],
                   .length = string[2],
                   .ascii_data = string[3],
                   .wide_data = string[3] + UTF8_MEMBERS},
    };
    return layout->thread.id < LARGEST_OFFSET && layout->code.bytecode < LARGEST_OFFSET;
}

bool python_layout_of(uint32_t version, pid_t tid, uint64_t runtime, struct python_layout *layout)
{
    unsigned minor = cpython_minor(version);
    if (cpython_major(version) != 3 || minor < OLDEST_PYTHON || minor > NEWEST_PYTHON ||
        (version & CPYTHON_STAGE) < CPYTHON_CANDIDATE)
        return false;
    if (minor >= FIRST_TO_DESCRIBE_ITSELF)
        return read_debug_offsets(version, tid, runtime, layout);
    *layout = fixed_layouts[minor - OLDEST_PYTHON];
    return true;
}
