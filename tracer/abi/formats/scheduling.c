/* Limits, priorities, processors and futexes. */
#include "tracer/abi/formats/formats.h"

enum { SCHED_RESET_ON_FORK = 0x40000000 };

const struct format resource_format = {CHOICE(
    "RLIMIT_???", N(RLIMIT_CPU, 0), N(RLIMIT_FSIZE, 1), N(RLIMIT_DATA, 2), N(RLIMIT_STACK, 3),
    N(RLIMIT_CORE, 4), N(RLIMIT_RSS, 5), N(RLIMIT_NPROC, 6), N(RLIMIT_NOFILE, 7),
    N(RLIMIT_MEMLOCK, 8), N(RLIMIT_AS, 9), N(RLIMIT_LOCKS, 10), N(RLIMIT_SIGPENDING, 11),
    N(RLIMIT_MSGQUEUE, 12), N(RLIMIT_NICE, 13), N(RLIMIT_RTPRIO, 14), N(RLIMIT_RTTIME, 15))};

static void show_limit(struct decoder *decoder, struct datum datum)
{
    uint64_t limit = number_in(datum);
    char text[32];
    size_t size = (size_t)snprintf(text, sizeof text, "%ju*1024", (uintmax_t)limit / 1024);
    bool opened;
    if (signed_in(datum) != -1 && (limit <= 1024 || limit % 1024)) {
        print_unsigned(decoder->out, limit);
    } else if (begin_names(decoder, RADIX_UNSIGNED, datum, &opened)) {
        if (signed_in(datum) == -1)
            print_constant(decoder->out, datum.size == 8 ? "RLIM64_INFINITY" : "RLIM_INFINITY");
        else
            print_value(decoder->out,
                        &(struct value){VALUE_UNSIGNED, limit, .text = text, .size = size});
        end_names(decoder, opened);
    }
}

static const struct format limit_format = {CUSTOM(show_limit, 0)};
const struct format rlimit_format = {
    STRUCTURE(16, 8, MEMBER(rlim_cur, WORD(0), AS(limit)), MEMBER(rlim_max, WORD(1), AS(limit)))};
const struct format rlimit64_format = {STRUCTURE(16, 16, MEMBER(rlim_cur, AT(0, 8), AS(limit)),
                                                 MEMBER(rlim_max, AT(8, 8), AS(limit)))};

#define USAGE(name, word) MEMBER(name, WORD(word), AS(unsigned), IN_FULL)

const struct format rusage_who_format = {
    CHOICE("RUSAGE_???", N(RUSAGE_SELF, 0), N(RUSAGE_CHILDREN, -1), N(RUSAGE_THREAD, 1))};
const struct format rusage_format = {STRUCTURE(
    144, 72, MEMBER(ru_utime, WORDS(0, 2), AS(timeval)), MEMBER(ru_stime, WORDS(2, 2), AS(timeval)),
    USAGE(ru_maxrss, 4), USAGE(ru_ixrss, 5), USAGE(ru_idrss, 6), USAGE(ru_isrss, 7),
    USAGE(ru_minflt, 8), USAGE(ru_majflt, 9), USAGE(ru_nswap, 10), USAGE(ru_inblock, 11),
    USAGE(ru_oublock, 12), USAGE(ru_msgsnd, 13), USAGE(ru_msgrcv, 14), USAGE(ru_nsignals, 15),
    USAGE(ru_nvcsw, 16), USAGE(ru_nivcsw, 17))};

const struct format priority_which_format = {CHOICE(
    "PRIO_???", TAKES(PRIO_PROCESS, 0, AS(pid)), TAKES(PRIO_PGRP, 1, AS(group)), N(PRIO_USER, 2))};
const struct format priority_who_format = {OPERAND(1, AS(priority_which), 0, AS(signed))};
const struct format ioprio_which_format = {
    CHOICE("IOPRIO_WHO_???", TAKES(IOPRIO_WHO_PROCESS, 1, AS(pid)),
           TAKES(IOPRIO_WHO_PGRP, 2, AS(group)), N(IOPRIO_WHO_USER, 3))};
const struct format ioprio_who_format = {OPERAND(1, AS(ioprio_which), 0, AS(signed))};
const struct format ioprio_class_format = {CHOICE("IOPRIO_CLASS_???", N(IOPRIO_CLASS_NONE, 0),
                                                  N(IOPRIO_CLASS_RT, 1), N(IOPRIO_CLASS_BE, 2),
                                                  N(IOPRIO_CLASS_IDLE, 3))};

static void spell_ioprio(struct decoder *decoder, struct datum datum)
{
    print_symbols(decoder->out, "IOPRIO_PRIO_VALUE(");
    bool naming = decoder->naming;
    decoder->naming = false; /* The class has a number of its own. */
    show_number(decoder, AS(ioprio_class), number_in(datum) >> 13);
    decoder->naming = naming;
    print_format(decoder->out, VALUE_SYMBOLS, ", %u)", (unsigned)number_in(datum) & 0x1fff);
}

const struct format ioprio_format = {SPELLED_BY(spell_ioprio, RADIX_SIGNED)};
const struct format ioprio_result_format = {ANNOTATED(AS(unsigned), AS(ioprio)),
                                            .unless_raw = true};

const struct format policy_format = {
    CHOICE("SCHED_???", N(SCHED_OTHER, 0), N(SCHED_FIFO, 1), N(SCHED_RR, 2), N(SCHED_BATCH, 3),
           N(SCHED_ISO, 4), N(SCHED_IDLE, 5), N(SCHED_DEADLINE, 6), RECENT(SCHED_EXT, 7))};
static const struct format flagged_policy_format = {FLAGS_AFTER(
    AS(policy), ~(uint64_t)SCHED_RESET_ON_FORK, RECENT(SCHED_RESET_ON_FORK, 0x40000000))};

static void show_scheduler(struct decoder *decoder, struct datum datum)
{
    bool is_named = find_name(AS(policy), number_in(datum) & ~(uint64_t)SCHED_RESET_ON_FORK);
    show_datum(decoder, is_named ? AS(flagged_policy) : AS(policy), datum);
}

const struct format scheduler_format = {CUSTOM(show_scheduler, 0), .target = AS(flagged_policy)};
const struct format scheduler_result_format = {ANNOTATED(AS(unsigned), AS(policy))};
static const struct format sched_flags_format = {FLAGS(
    "SCHED_FLAG_???", N(SCHED_FLAG_RESET_ON_FORK, 1), N(SCHED_FLAG_RECLAIM, 2),
    N(SCHED_FLAG_DL_OVERRUN, 4), N(SCHED_FLAG_KEEP_POLICY, 8), N(SCHED_FLAG_KEEP_PARAMS, 0x10),
    N(SCHED_FLAG_UTIL_CLAMP_MIN, 0x20), N(SCHED_FLAG_UTIL_CLAMP_MAX, 0x40))};
enum { KEEP_POLICY = 8, KEEP_PARAMETERS = 0x10, FIRST_ATTRIBUTES_SIZE = 48 };

static bool has_part(const struct decoder *decoder, const uint8_t *attributes, uint64_t keeping)
{
    return decoder->now == ON_EXIT || !(load(attributes + 8, 8) & keeping);
}

static bool has_policy(const struct decoder *decoder, const uint8_t *attributes)
{
    return has_part(decoder, attributes, KEEP_POLICY | KEEP_PARAMETERS) ||
           (int)load(attributes + 4, 4) < 0;
}

static bool has_parameters(const struct decoder *decoder, const uint8_t *attributes)
{
    return has_part(decoder, attributes, KEEP_PARAMETERS);
}

static const struct format sched_attr_format = {STRUCTURE(
    56, 56, FIELD(size, 0, 4, unsigned), FIELD(sched_policy, 4, 4, policy, .present = has_policy),
    FIELD(sched_flags, 8, 8, sched_flags),
    FIELD(sched_nice, 16, 4, signed, .present = has_parameters),
    FIELD(sched_priority, 20, 4, unsigned, .present = has_parameters),
    FIELD(sched_runtime, 24, 8, unsigned, .present = has_parameters),
    FIELD(sched_deadline, 32, 8, unsigned, .present = has_parameters),
    FIELD(sched_period, 40, 8, unsigned, .present = has_parameters),
    FIELD(sched_util_min, 48, 4, unsigned, .since = 55),
    FIELD(sched_util_max, 52, 4, unsigned, .since = 55))};

/* The structure starts with its own size, and 0 stands for the first that there was. */
static void show_sized_attributes(struct decoder *decoder, struct datum datum)
{
    bool getting = decoder->event->call == CALL_sched_getattr;
    if (getting && !await_output(decoder, datum))
        return;
    uint64_t address = number_in(datum), known = size_of(decoder, AS(sched_attr));
    const uint8_t *head = peek_all(decoder, address, getting && !argument(decoder, 2) ? 0 : 4);
    uint64_t size = !head ? 0 : load(head, 4) ? load(head, 4) : FIRST_ATTRIBUTES_SIZE;
    const uint8_t *attributes = peek_extended(decoder, AS(sched_attr), address,
                                              head && size < FIRST_ATTRIBUTES_SIZE ? 4 : size);
    if (!attributes) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(sched_attr),
                 datum_at(attributes, 0, size < FIRST_ATTRIBUTES_SIZE ? 4 : known));
    if (size > known && !getting)
        print_more(decoder->out);
    print_end(decoder->out);
}

const struct format sized_attributes_format = {CUSTOM(show_sized_attributes, ON_ENTRY | ON_EXIT),
                                               .target = AS(sched_attr)};

void show_cpus_at(struct decoder *decoder, uint64_t address, uint64_t given)
{
    enum { MAX_CPU_BYTES = 1024, USUAL_CPU_BYTES = 128 };
    size_t size = given <= MAX_CPU_BYTES ? given : USUAL_CPU_BYTES;
    struct datum set = peek_bytes(decoder, address, size);
    if (!address || set.size < size) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_SET);
    for (size_t cpu = 0; cpu < 8 * size; cpu++) {
        if (set.bytes[cpu / 8] >> cpu % 8 & 1) {
            print_item(decoder->out);
            print_unsigned(decoder->out, cpu);
        }
    }
    if (size < given)
        print_more(decoder->out);
    print_end(decoder->out);
}

/* The size of the set is an argument on the way in, and the result on the way out. */
static void show_cpus(struct decoder *decoder, struct datum datum)
{
    show_cpus_at(decoder, number_in(datum),
                 argument(decoder, decoder->now == ON_EXIT ? SLOT_RESULT : 1));
}

const struct format cpus_in_format = {CUSTOM(show_cpus, ON_ENTRY)};
const struct format cpus_out_format = {OUTPUT(show_cpus)};

const struct format futex_bitset_format = {CHOICE(NULL, N(FUTEX_BITSET_MATCH_ANY, 0xffffffff))};
static const struct format wake_change_format = {CHOICE("FUTEX_OP_???", N(FUTEX_OP_SET, 0),
                                                        N(FUTEX_OP_ADD, 1), N(FUTEX_OP_OR, 2),
                                                        N(FUTEX_OP_ANDN, 3), N(FUTEX_OP_XOR, 4))};
static const struct format wake_test_format = {
    CHOICE("FUTEX_OP_CMP_???", N(FUTEX_OP_CMP_EQ, 0), N(FUTEX_OP_CMP_NE, 1), N(FUTEX_OP_CMP_LT, 2),
           N(FUTEX_OP_CMP_LE, 3), N(FUTEX_OP_CMP_GT, 4), N(FUTEX_OP_CMP_GE, 5))};

/* The comment on a value with no name comes after its shift. */
static void show_shifted(struct decoder *decoder, const struct format *choice, uint64_t value,
                         const char *shift)
{
    bool is_named = find_name(choice, value);
    show_number(decoder, is_named ? choice : AS(hex), value);
    print_symbols(decoder->out, shift);
    if (!is_named && spells_out(decoder))
        print_format(decoder->out, VALUE_COMMENT, "%s", choice->unknown);
    print_symbols(decoder->out, "|");
}

static void show_wake_operation(struct decoder *decoder, struct datum datum)
{
    uint64_t code = number_in(datum);
    if (code >> 31 & 1) {
        show_constant(decoder, RADIX_HEX, 8, "FUTEX_OP_OPARG_SHIFT");
        print_symbols(decoder->out, "<<28|");
    }
    show_shifted(decoder, AS(wake_change), code >> 28 & 7, "<<28");
    print_hex(decoder->out, code >> 12 & 0xfff);
    print_symbols(decoder->out, "<<12|");
    show_shifted(decoder, AS(wake_test), code >> 24 & 15, "<<24");
    print_hex(decoder->out, code & 0xfff);
}

static void show_deadline(struct decoder *decoder, struct datum datum)
{
    show_target(decoder, decoder->event->call == CALL_futex_time64 ? AS(timespec64) : AS(timespec),
                number_in(datum));
}

static const struct format wake_operation_format = {CUSTOM(show_wake_operation, 0)};
static const struct format deadline_format = {CUSTOM(show_deadline, ON_ENTRY)};
static const struct format waiter_count_format = {LOW_BYTES(4, AS(unsigned))};

// clang-format off
#define FUTEX_WITH(name, suffix, value, ...) {value, name suffix, OPERANDS(NULL, __VA_ARGS__), false}
#define FUTEX(name, value, ...) \
    FUTEX_WITH(#name, "", value, __VA_ARGS__), \
    FUTEX_WITH(#name, "_PRIVATE", (value) | 128, __VA_ARGS__)
#define TIMED_FUTEX(name, value, ...) \
    FUTEX_WITH(#name, "", value, __VA_ARGS__), \
    FUTEX_WITH(#name, "_PRIVATE", (value) | 128, __VA_ARGS__), \
    FUTEX_WITH(#name, "|FUTEX_CLOCK_REALTIME", (value) | 256, __VA_ARGS__), \
    FUTEX_WITH(#name, "_PRIVATE|FUTEX_CLOCK_REALTIME", (value) | 384, __VA_ARGS__)
// clang-format on

const struct format futex_operation_format = {CHOICE(
    "FUTEX_???", TIMED_FUTEX(FUTEX_WAIT, 0, AS(unsigned), AS(deadline)),
    FUTEX(FUTEX_WAKE, 1, AS(unsigned)), TAKES(FUTEX_FD, 2, AS(unsigned)),
    SPELLED("FUTEX_FD|FUTEX_PRIVATE_FLAG", 130),
    FUTEX(FUTEX_REQUEUE, 3, AS(unsigned), AS(waiter_count), AS(address)),
    FUTEX(FUTEX_CMP_REQUEUE, 4, AS(unsigned), AS(waiter_count), AS(address), AS(unsigned)),
    FUTEX(FUTEX_WAKE_OP, 5, AS(unsigned), AS(waiter_count), AS(address), AS(wake_operation)),
    FUTEX(FUTEX_LOCK_PI, 6, NULL, AS(deadline)), FUTEX(FUTEX_UNLOCK_PI, 7, NULL),
    FUTEX(FUTEX_TRYLOCK_PI, 8, NULL),
    TIMED_FUTEX(FUTEX_WAIT_BITSET, 9, AS(unsigned), AS(deadline), NULL, AS(futex_bitset)),
    FUTEX(FUTEX_WAKE_BITSET, 10, AS(unsigned), NULL, NULL, AS(futex_bitset)),
    TIMED_FUTEX(FUTEX_WAIT_REQUEUE_PI, 11, AS(unsigned), AS(deadline), AS(address)),
    FUTEX(FUTEX_CMP_REQUEUE_PI, 12, AS(unsigned), AS(waiter_count), AS(address), AS(unsigned)),
    TIMED_FUTEX(FUTEX_LOCK_PI2, 13, NULL, AS(deadline)))};

#define FUTEX_OPERAND(number, otherwise)                                                           \
    OPERAND(number, AS(futex_operation), 1, otherwise), .mask = ~(uint64_t)0x7f

const struct format futex_value_format = {FUTEX_OPERAND(1, AS(unsigned))};
const struct format futex_timeout_format = {FUTEX_OPERAND(2, AS(address))};
const struct format futex_second_format = {FUTEX_OPERAND(3, AS(address))};
const struct format futex_third_format = {FUTEX_OPERAND(4, AS(hex))};

static const struct format futex_size_format = {CHOICE(NULL, N(FUTEX2_SIZE_U8, 0),
                                                       N(FUTEX2_SIZE_U16, 1), N(FUTEX2_SIZE_U32, 2),
                                                       N(FUTEX2_SIZE_U64, 3))};
const struct format futex2_flags_format = {FLAGS_AFTER(
    AS(futex_size), 3, N(FUTEX2_NUMA, 4), RECENT(FUTEX2_MPOL, 8), N(FUTEX2_PRIVATE, 128))};
static const struct format waiter_flags_format = {
    FLAGS("FUTEX_???", N(FUTEX_32, 2), N(FUTEX_PRIVATE_FLAG, 128))};
const struct format futex_waiter_format = {
    STRUCTURE(24, 24, FIELD(val, 0, 8, hex), FIELD(uaddr, 8, 8, address),
              FIELD(flags, 16, 4, waiter_flags), FIELD(__reserved, 20, 4, hex, UNLESS_ZERO))};
