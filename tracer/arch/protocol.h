/*
 * What the tracer and the injected stub agree on. The assembler reads this file too.
 *
 * A task that has been given a lane writes two records to it for each call, one on entry and one
 * on exit, as if it had stopped there. Each lane has one writer and one reader. A record starts at
 * its position modulo RING_SIZE and is contiguous: it may run on into the slack after the ring.
 */
#pragma once

/*
 * The stub has the same address in every process, since the filter that exempts it is fixed before
 * the first exec. The kernel never picks this range, it is below any usual executable, and every
 * sanitizer leaves it to the program.
 */
#define STUB_BASE 0x1e0000
#define STUB_SITES (STUB_BASE + 0x800) /* The address of each patched call, then 0. */
#define MAX_SITES 255
#define STUB_RULES (STUB_BASE + 0x1000)
/* The rest is wiped on fork, so that a child never finds its parent's lanes. */
#define STUB_NEGATED_KEYS (STUB_BASE + 0x2000) /* By lane number: minus the thread pointer. */
#define STUB_LANES (STUB_BASE + 0x2800)        /* By lane number: its address. */
#define STUB_INDEX (STUB_BASE + 0x3000)        /* By hash of thread pointer: a lane number, or 0. */
#define STUB_END (STUB_BASE + 0x13000)

/* One rule for each call number. A slot is an argument's position, or -1. */
#define RULE_COUNT 512
#define RULE_FLAGS 0
#define RULE_FD_SLOT 1
#define RULE_FD2_SLOT 2
#define RULE_PATH_SLOT 3
#define RULE_OUT_SLOT 4
#define RULE_OUT2_SLOT 5
#define RULE_OUT_SIZE 6

#define RULE_ENABLED 1
#define RULE_CLOSES 2
#define RULE_OPENS 4
#define RULE_HAS_EXTRAS 8
#define RULE_COPIES 16
#define RULE_FLAG_COMMANDS_ONLY 32
#define RULE_GUARDS_SITES 64 /* It has to stop if its range holds a patched site. */
#define RULE_UNWANTED 128    /* It is here only to spare it that stop. */

/* Memory shared with the tracer: the gate, then the lanes. */
#define GATE_SIZE 0x10000 /* A byte for each descriptor: may the stub use it without a stop? */
#define LANE_COUNT 127
#define RING_SIZE 0x80000
#define MAX_CALL_RECORDS 0x2400
#define LANE_SIZE (RING_SIZE + 0x3000)
#define SHARED_SIZE (GATE_SIZE + LANE_COUNT * LANE_SIZE)

#define LANE_HEAD 0
#define LANE_BUSY 8
#define LANE_SITE 16
#define LANE_RAX 24
#define LANE_FLAGS 32
#define LANE_RBX 40
#define LANE_RBP 48
#define LANE_RECORD 56
#define LANE_ARGUMENTS 64
#define LANE_FD_LINK 128
#define LANE_TAIL 192
#define LANE_ENABLED 200
#define LANE_GATE 208
#define LANE_HANDLE_FLAGS 216
#define LANE_RING 256

#define FD_LINK_PREFIX "/proc/thread-self/fd/"
#define FD_LINK_PREFIX_LENGTH 21

#define RECORD_SIZE 0
#define RECORD_NUMBER 4 /* The call's, in an entry record; EXIT_MARK in an exit record. */
#define RECORD_STAMP 8
#define EXIT_MARK 0x7fffffff

#define ENTRY_IP 16
#define ENTRY_ARGUMENTS 24
#define ENTRY_SIZE 72

#define EXIT_RESULT 16
#define EXIT_SIZE 24
#define EXTRA_PATH_SIZE 24
#define EXTRA_NAME_SIZE 28
#define EXTRA_HANDLE_RESULT 32
#define EXTRA_MOUNT 36
#define EXTRA_OUT2 40
#define EXTRA_OUT 48
#define EXTRA_HANDLE 304
#define EXTRA_RETURNED_AT 440
#define EXTRA_TEXT 448 /* The path with its NUL, then the name. */
#define MAX_TEXT 4096
#define MAX_HANDLE 128

#define SITE_RESUME 0
#define SITE_FALLBACK 8

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct rule {
    uint8_t flags;
    int8_t fd_slot, fd2_slot, path_slot, out_slot, out2_slot;
    uint16_t out_size;
};

struct shared_lane {
    _Atomic uint64_t head;
    _Atomic uint64_t busy;
    uint64_t site, rax, flags, rbx, rbp, record;
    uint64_t arguments[8];
    char fd_link[64];
    _Atomic uint64_t tail;
    _Atomic uint64_t enabled;
    uint64_t gate, handle_flags;
    _Alignas(64) char ring[];
};

struct record {
    uint32_t size, number;
    uint64_t stamp;
};

struct entry_record {
    struct record record;
    uint64_t ip, arguments[6];
};

struct exit_record {
    struct record record;
    int64_t result;
    /* The rest is there only with RULE_HAS_EXTRAS. */
    uint32_t path_size, name_size;
    int32_t handle_result, mount;
    char out2[8], out[256];
    char handle[8 + MAX_HANDLE];
    uint64_t returned_at; /* The record's own stamp is later than all that the extras saw. */
    char text[];
};

#define AGREES(type, member, offset)                                                               \
    _Static_assert(offsetof(struct type, member) == (offset), #member)
AGREES(rule, out_size, RULE_OUT_SIZE);
AGREES(shared_lane, record, LANE_RECORD);
AGREES(shared_lane, fd_link, LANE_FD_LINK);
AGREES(shared_lane, handle_flags, LANE_HANDLE_FLAGS);
AGREES(shared_lane, ring, LANE_RING);
AGREES(entry_record, arguments, ENTRY_ARGUMENTS);
AGREES(exit_record, out, EXTRA_OUT);
AGREES(exit_record, text, EXTRA_TEXT);
#undef AGREES
_Static_assert(sizeof FD_LINK_PREFIX - 1 == FD_LINK_PREFIX_LENGTH, "prefix");
_Static_assert(ENTRY_SIZE + EXTRA_TEXT + 2 * MAX_TEXT + 8 <= MAX_CALL_RECORDS, "a call's records");
_Static_assert(LANE_RING + RING_SIZE + MAX_CALL_RECORDS <= LANE_SIZE, "the slack");

#endif
