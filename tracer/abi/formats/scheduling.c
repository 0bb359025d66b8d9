/* Limits, priorities, processors and futexes. */
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>

#include "tracer/abi/formats/formats.h"

const struct format resource_format = {CHOICE(
    "RLIMIT_???", N(RLIMIT_CPU, 0), N(RLIMIT_FSIZE, 1), N(RLIMIT_DATA, 2), N(RLIMIT_STACK, 3),
    N(RLIMIT_CORE, 4), N(RLIMIT_RSS, 5), N(RLIMIT_NPROC, 6), N(RLIMIT_NOFILE, 7),
    N(RLIMIT_MEMLOCK, 8), N(RLIMIT_AS, 9), N(RLIMIT_LOCKS, 10), N(RLIMIT_SIGPENDING, 11),
    N(RLIMIT_MSGQUEUE, 12), N(RLIMIT_NICE, 13), N(RLIMIT_RTPRIO, 14), N(RLIMIT_RTTIME, 15))};

static void show_limit(struct decoder *decoder, struct datum datum)
{
    uint64_t limit = number_in(datum);
    if (signed_in(datum) == -1) {
        print_constant(decoder->out, datum.size == 8 ? "RLIM64_INFINITY" : "RLIM_INFINITY");
    } else if (limit > 1024 && limit % 1024 == 0) {
        char text[32];
        size_t size = (size_t)snprintf(text, sizeof text, "%ju*1024", (uintmax_t)limit / 1024);
        print_value(decoder->out,
                    &(struct value){VALUE_UNSIGNED, limit, .text = text, .size = size});
    } else {
        print_unsigned(decoder->out, limit);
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

const struct format priority_which_format = {
    CHOICE("PRIO_???", N(PRIO_PROCESS, 0), N(PRIO_PGRP, 1), N(PRIO_USER, 2))};
const struct format ioprio_which_format = {CHOICE("IOPRIO_WHO_???", N(IOPRIO_WHO_PROCESS, 1),
                                                  N(IOPRIO_WHO_PGRP, 2), N(IOPRIO_WHO_USER, 3))};
static const struct format ioprio_class_format = {
    CHOICE("IOPRIO_CLASS_???", N(IOPRIO_CLASS_NONE, 0), N(IOPRIO_CLASS_RT, 1),
           N(IOPRIO_CLASS_BE, 2), N(IOPRIO_CLASS_IDLE, 3))};

static void show_ioprio(struct decoder *decoder, struct datum datum)
{
    print_symbols(decoder->out, "IOPRIO_PRIO_VALUE(");
    show_number(decoder, AS(ioprio_class), number_in(datum) >> 13);
    print_format(decoder->out, VALUE_SYMBOLS, ", %u)", (unsigned)number_in(datum) & 0x1fff);
}

const struct format ioprio_format = {CUSTOM(show_ioprio, 0)};
const struct format ioprio_result_format = {ANNOTATED(AS(unsigned), AS(ioprio))};

static const struct format policy_format = {
    CHOICE("SCHED_???", N(SCHED_OTHER, 0), N(SCHED_FIFO, 1), N(SCHED_RR, 2), N(SCHED_BATCH, 3),
           N(SCHED_ISO, 4), N(SCHED_IDLE, 5), N(SCHED_DEADLINE, 6), RECENT(SCHED_EXT, 7))};
const struct format scheduler_format = {
    FLAGS_AFTER(AS(policy), ~(uint64_t)SCHED_RESET_ON_FORK, N(SCHED_RESET_ON_FORK, 0x40000000))};
const struct format scheduler_result_format = {ANNOTATED(AS(unsigned), AS(scheduler))};
static const struct format sched_flags_format = {FLAGS(
    "SCHED_FLAG_???", N(SCHED_FLAG_RESET_ON_FORK, 1), N(SCHED_FLAG_RECLAIM, 2),
    N(SCHED_FLAG_DL_OVERRUN, 4), N(SCHED_FLAG_KEEP_POLICY, 8), N(SCHED_FLAG_KEEP_PARAMS, 0x10),
    N(SCHED_FLAG_UTIL_CLAMP_MIN, 0x20), N(SCHED_FLAG_UTIL_CLAMP_MAX, 0x40))};
static const struct format sched_attr_format = {STRUCTURE(
    56, 56, MEMBER(size, AT(0, 4), AS(unsigned)), MEMBER(sched_policy, AT(4, 4), AS(policy)),
    MEMBER(sched_flags, AT(8, 8), AS(sched_flags)), MEMBER(sched_nice, AT(16, 4), AS(signed)),
    MEMBER(sched_priority, AT(20, 4), AS(unsigned)), MEMBER(sched_runtime, AT(24, 8), AS(unsigned)),
    MEMBER(sched_deadline, AT(32, 8), AS(unsigned)), MEMBER(sched_period, AT(40, 8), AS(unsigned)),
    MEMBER(sched_util_min, AT(48, 4), AS(unsigned)),
    MEMBER(sched_util_max, AT(52, 4), AS(unsigned)))};

/* The structure starts with its own size. */
static void show_sized_attributes(struct decoder *decoder, struct datum datum)
{
    enum { FIRST_SIZE = 48 };
    if (decoder->event->call == CALL_sched_getattr && !await_output(decoder, datum))
        return;
    struct datum attributes =
        peek_bytes(decoder, number_in(datum), size_of(decoder, AS(sched_attr)));
    if (attributes.size < FIRST_SIZE) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    if (load(attributes.bytes, 4) < attributes.size)
        attributes.size = FIRST_SIZE;
    show_datum(decoder, AS(sched_attr), attributes);
}

const struct format sized_attributes_format = {CUSTOM(show_sized_attributes, ON_ENTRY | ON_EXIT)};

/* The size of the set is an argument on the way in, and the result on the way out. */
static void show_cpus(struct decoder *decoder, struct datum datum)
{
    enum { MAX_CPU_BYTES = 1024 };
    size_t size =
        smaller(argument(decoder, decoder->now == ON_EXIT ? SLOT_RESULT : 1), MAX_CPU_BYTES);
    const uint8_t *set = peek_or_show_address(decoder, number_in(datum), size);
    if (!set)
        return;
    print_begin(decoder->out, COMPOUND_SET);
    for (size_t cpu = 0; cpu < 8 * size; cpu++) {
        if (set[cpu / 8] >> cpu % 8 & 1) {
            print_item(decoder->out);
            print_unsigned(decoder->out, cpu);
        }
    }
    print_end(decoder->out);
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

static void show_wake_operation(struct decoder *decoder, struct datum datum)
{
    uint64_t code = number_in(datum);
    print_symbols(decoder->out,
                  code >> 28 & FUTEX_OP_OPARG_SHIFT ? "FUTEX_OP_OPARG_SHIFT<<28|" : "");
    show_number(decoder, AS(wake_change), code >> 28 & 7);
    print_symbols(decoder->out, "<<28|");
    print_hex(decoder->out, code >> 12 & 0xfff);
    print_symbols(decoder->out, "<<12|");
    show_number(decoder, AS(wake_test), code >> 24 & 15);
    print_symbols(decoder->out, "<<24|");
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
#define FUTEX(name, ...) \
    {name, #name, OPERANDS(NULL, __VA_ARGS__), false}, \
    {(name) | FUTEX_PRIVATE_FLAG, #name "_PRIVATE", OPERANDS(NULL, __VA_ARGS__), false}
// clang-format on

static const struct format futex_command_format = {
    CHOICE("FUTEX_???", FUTEX(FUTEX_WAIT, AS(unsigned), AS(deadline)),
           FUTEX(FUTEX_WAKE, AS(unsigned)), FUTEX(FUTEX_FD, AS(unsigned)),
           FUTEX(FUTEX_REQUEUE, AS(unsigned), AS(waiter_count), AS(address)),
           FUTEX(FUTEX_CMP_REQUEUE, AS(unsigned), AS(waiter_count), AS(address), AS(unsigned)),
           FUTEX(FUTEX_WAKE_OP, AS(unsigned), AS(waiter_count), AS(address), AS(wake_operation)),
           FUTEX(FUTEX_LOCK_PI, NULL, AS(deadline)), FUTEX(FUTEX_UNLOCK_PI, NULL),
           FUTEX(FUTEX_TRYLOCK_PI, NULL),
           FUTEX(FUTEX_WAIT_BITSET, AS(unsigned), AS(deadline), NULL, AS(futex_bitset)),
           FUTEX(FUTEX_WAKE_BITSET, AS(unsigned), NULL, NULL, AS(futex_bitset)),
           FUTEX(FUTEX_WAIT_REQUEUE_PI, AS(unsigned), AS(deadline), AS(address)),
           FUTEX(FUTEX_CMP_REQUEUE_PI, AS(unsigned), AS(waiter_count), AS(address), AS(unsigned)),
           FUTEX(FUTEX_LOCK_PI2, NULL, AS(deadline)))};
const struct format futex_operation_format = {FLAGS_AFTER(
    AS(futex_command), ~(uint64_t)FUTEX_CLOCK_REALTIME, N(FUTEX_CLOCK_REALTIME, 0x100))};

#define FUTEX_OPERAND(number, otherwise)                                                           \
    OPERAND(number, AS(futex_command), 1, otherwise), .mask = ~(uint64_t)0xff

const struct format futex_value_format = {FUTEX_OPERAND(1, AS(unsigned))};
const struct format futex_timeout_format = {FUTEX_OPERAND(2, AS(address))};
const struct format futex_second_format = {FUTEX_OPERAND(3, AS(address))};
const struct format futex_third_format = {FUTEX_OPERAND(4, AS(hex))};

static const struct format futex_size_format = {CHOICE(NULL, N(FUTEX2_SIZE_U8, 0),
                                                       N(FUTEX2_SIZE_U16, 1), N(FUTEX2_SIZE_U32, 2),
                                                       N(FUTEX2_SIZE_U64, 3))};
const struct format futex2_flags_format = {FLAGS_AFTER(
    AS(futex_size), 3, N(FUTEX2_NUMA, 4), RECENT(FUTEX2_MPOL, 8), N(FUTEX2_PRIVATE, 128))};
const struct format futex_waiter_format = {STRUCTURE(24, 24, MEMBER(val, AT(0, 8), AS(hex)),
                                                     MEMBER(uaddr, AT(8, 8), AS(address)),
                                                     MEMBER(flags, AT(16, 4), AS(futex2_flags)))};
