/*
 * What the tracer and the stub agree on. The assembler reads this file too.
 *
 * A task has a private slot, for its registers and the stub's stack, and a lane in the arena, which
 * is memory shared with the tracer. The stub writes two records to the lane's ring for each call,
 * on entry and on exit, as if it had stopped there. A process shares its arena with those that it
 * forks, so neither side trusts what is in it: no address or register ever comes from there.
 */
#pragma once

/*
 * The stub has the same address in every process, since the filter that exempts it is fixed before
 * the first exec. The kernel never picks this range, it is below any usual executable, and every
 * sanitizer leaves it to the program.
 */
#define STUB_BASE 0x80000
#define STUB_TRAMPOLINES (STUB_BASE + 0x4000) /* For a program at a low address. */

/* The rest is wiped on fork, so that a child never finds its parent's lanes. */
#define STUB_INDEX (STUB_BASE + 0x10000)  /* By hash of thread pointer: a slot's address, or 0. */
#define STUB_SLOTS (STUB_INDEX + 0x40000) /* From number 1. */
#define STUB_LONE_SLOT STUB_SLOTS         /* The slot of a task that has no threads, or 0. */
#define SLOT_SIZE 0x400
#define SLOT_COUNT 1024
#define STUB_QUEUES (STUB_SLOTS + SLOT_COUNT * SLOT_SIZE) /* Each a struct known_queue. */
#define STUB_END (STUB_QUEUES + 0x4000)

#define SLOT_BUSY 0
#define SLOT_SITE 8
#define SLOT_NEXT 16
#define SLOT_RAX 24
#define SLOT_CALLED 32
#define SLOT_ARGUMENTS 40
#define SLOT_KEPT 88

#define SITE_RESUME 0
#define SITE_FALLBACK 8

/* The calls by which the stub sets itself up. One more follows, which the tracer intercepts. */
#define SETUP_UNPROTECT 0
#define SETUP_WIPE_ON_FORK 1
#define SETUP_CREATE_ARENA 2
#define SETUP_MAP_ARENA 3
#define SETUP_SPARE_CORE 4
#define SETUP_MAP_TRAMPOLINES 5
#define SETUP_COUNT 6
#define SETUP_CALL_SIZE 56

#ifndef __ASSEMBLER__

#include <stdatomic.h>

#include "stctrace/syscall.h"
#include "tracer/arch/queue.h"

struct stub_labels {
    uint64_t entry, saved, leave, restored, returned, result_saved, exempt_end, asked, setup,
        tables;
};

struct stub_slot {
    uint64_t busy, site, next;
    uint64_t number_or_result, called;
    uint64_t arguments[MAX_ARGUMENTS];
    uint64_t stack_pointer, frame_pointer, other_registers[5];

    struct slot_settings {
        uint64_t arena, lane;
        uint64_t thread_pointer; /* Not compared while the task is alone. */
        uint64_t is_leader;
    } settings;
};

_Static_assert(offsetof(struct stub_slot, arguments) == SLOT_ARGUMENTS, "arguments");
_Static_assert(offsetof(struct stub_slot, stack_pointer) == SLOT_KEPT, "kept registers");

enum rule_flag {
    RULE_LOGGED = 1 << 0,        /* Otherwise the stub only checks the call's range. */
    RULE_MODELLED = 1 << 1,      /* Its descriptors must be known, and new files are identified. */
    RULE_ALWAYS_NAMES = 1 << 2,  /* The kernel is asked for a name that could be derived. */
    RULE_FLAG_COMMANDS = 1 << 3, /* Only the commands that take no pointer. */
    RULE_DATA_OUT = 1 << 4,      /* The kernel fills the buffer. */
    RULE_STACK = 1 << 5,
    RULE_CODE_STOPS = 1 << 6, /* An executable mapping has to stop. */
    RULE_WATCHES = 1 << 7, /* What would take pages from a large mapping of a file has to stop. */
};

/* What the stub does about one call. Each slot is an argument's position, or -1. */
struct rule {
    uint8_t operation, flags;
    int8_t fd[2];   /* FD or DIR, and FD2 or DIR2. */
    int8_t path[2]; /* These are copied, up to a NUL. */
    int8_t out[2];  /* And these, `out_size` bytes of each. */
    int8_t data;    /* And this buffer, whose length is in the next slot. */
    int8_t flags_slot;
    uint16_t out_size;
};

enum { CALL_NUMBERS = 512, MAX_RULES = 128, MAX_PATH_COPY = 1024, MAX_DATA_COPY = 4096 };

/* Part of the stub's own read-only memory. */
struct stub_tables {
    struct setup_call {
        uint64_t number, arguments[MAX_ARGUMENTS];
    } setup[SETUP_COUNT + 1];
    char arena_name[16];
    int64_t settled_before; /* A file that was born before this second needs no handle. */
    uint32_t data_limit, handle_flags;
    bool follows_queues;
    bool watches_all; /* Mappings of files stop, and all count as large. */
    /* A bit for each opcode of io_uring that needs no stop; the first only if its file is known. */
    uint64_t plain_requests, ignored_requests;
    uint8_t rule_of[CALL_NUMBERS];
    struct rule rules[MAX_RULES];
};

/* The calls that the stub adds to the program's. Without one it needs, it asks the tracer. */
enum helper {
    HELPER_FSTAT,
    HELPER_STATX,
    HELPER_HANDLE,
    HELPER_NAME,
    HELPER_CWD,
    HELPER_COPY,
    HELPER_COUNT,
    HELPER_PATHS = HELPER_COUNT, /* No call: paths mean to the task what they do to the model. */
};

enum { MAX_QUEUES = (STUB_END - STUB_QUEUES) / sizeof(struct known_queue) };

/* Once the list of watched ranges is this long, a mapping stops, so that it can be shortened. */
enum { MAX_GUARDED = 16, MAX_WATCHED_RANGES = 224, MANY_WATCHED_RANGES = 192 };

/* A smaller one is taken to be used in full, which spares a stop at its end. */
static inline bool is_large_mapping(uint64_t length, bool is_library)
{
    return length >= (is_library ? 4 << 20 : 256 << 10);
}

/* What the lanes of one address space share. */
struct shared_space {
    _Atomic uint64_t enabled[CALL_NUMBERS / 64];
    _Atomic uint32_t helpers;
    _Atomic uint32_t stacks; /* Where its known stacks are in the arena, or 0. */
    _Atomic uint32_t queue_count, has_unknown_queues;

    /* Memory outside this range cannot vanish between a call and the copy of its arguments. */
    struct address_range fragile;

    /* A call that would change one of these has to stop: our memory, and patched files. */
    _Atomic uint32_t guarded_count, watched_count;
    struct address_range guarded[MAX_GUARDED];
    struct address_range watched[MAX_WATCHED_RANGES];
};

static inline void space_note_mapping(struct shared_space *space, struct address_range range,
                                      bool watched)
{
    if (range.start < space->fragile.start)
        space->fragile.start = range.start;
    if (range.end > space->fragile.end)
        space->fragile.end = range.end;
    uint32_t index = watched ? space->watched_count++ : MAX_WATCHED_RANGES;
    if (index < MAX_WATCHED_RANGES)
        space->watched[index] = range;
}

/* Offsets count from the start of the arena. A record may run on past its ring's end. */
struct shared_lane {
    _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
    _Atomic uint32_t attention; /* No call may begin, or end, without a stop. */
    _Atomic uint32_t space, gate, ring, ring_size;
};

enum {
    GATE_SIZE = 16 << 10, /* A byte for each descriptor: may the stub use it without a stop? */
    MAX_CALL_RECORDS = 8 << 10,
    SMALL_RING = 32 << 10,
    LARGE_RING = 2 << 20,
    ARENA_SIZE = 256 << 20,
    EXIT_MARK = INT32_MAX,
};

struct record {
    uint32_t size, number; /* The call's, in an entry record; EXIT_MARK in an exit record. */
    uint64_t stamp;
};

/* Pieces follow each of these two, up to its size. */
struct entry_record {
    struct record record;
    uint64_t ip, arguments[MAX_ARGUMENTS];
    uint64_t stack;
};

struct exit_record {
    struct record record; /* Its stamp is later than all that its pieces saw. */
    int64_t result;
    uint64_t returned_at;
};

/* Memory behind an argument, or a fact about the first or second file that a call names or makes.
 */
enum piece_kind {
    PIECE_MEMORY,
    PIECE_STAT,
    PIECE_STATX,
    PIECE_HANDLE,
    PIECE_NAME,
    PIECE_SUBMISSIONS, /* This and the next are a struct queue_batch. */
    PIECE_COMPLETIONS,
};

enum { USED_STATX_SIZE = 144 }; /* Up to the device. */

struct piece {
    uint16_t kind, index;
    uint32_t size; /* The next piece starts at a multiple of 8. */
};

/*
 * Unwinding is a chain of reads in which each word decides where the next is. So the stacks that
 * the tracer has unwound form a tree, with the site's address at the top; it is kept as a hash
 * table.
 */
struct stack_node {
    _Atomic uint32_t parent; /* Its index plus 2; 1 at the top; 0 if this node is not in use. */
    uint32_t stack;          /* The answer, or 0 if another word has to be read. */
    uint64_t word;
    uint64_t next; /* The distance of that word from the stack pointer, and the bits below. */
};

enum { NEXT_IS_FRAME_POINTER = 1, NEXT_IS_IN_REGISTER = 2, STACK_NODES = 1 << 16 };

static inline uint32_t stack_node_home(uint32_t parent, uint64_t word)
{
    return (uint32_t)((word + parent * UINT64_C(0x1000193)) * UINT64_C(0x9e3779b97f4a7c15) >> 48);
}

_Static_assert(STACK_NODES * sizeof(struct stack_node) <= LARGE_RING, "it takes a ring's place");
_Static_assert(sizeof(struct shared_space) <= 4096, "one page");

#endif
