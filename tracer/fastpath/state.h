/* What the files of the fast path share. A tracee can write all of an arena: trust nothing there.
 */
#pragma once

#include "tracer/arch/site.h"
#include "tracer/arch/stamps.h"
#include "tracer/arch/stub.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/proc/mappings.h"
#include "tracer/tracee/code.h"

#include <unistd.h>

enum block_kind { BLOCK_SPACE, BLOCK_GATE, BLOCK_LANE, BLOCK_LARGE, BLOCK_KINDS };

struct shared_arena {
    int users;
    char *memory;
    uint64_t address; /* Of the same memory in the tracees. */
    uint32_t used, large_blocks;
    ARRAY(uint32_t) spare[BLOCK_KINDS];
};

struct lane {
    struct tracee *task;
    struct shared_arena *arena;
    struct known_descriptors *table;
    struct shared_lane *shared;
    uint32_t ring, ring_size;
    uint64_t slot;
    uint64_t cell; /* The word that leads the task to its slot, or 0 if none does. */
    uint64_t tail, head;
    struct record next;
    size_t watch_index; /* In fastpath->watched, unless it is parked. */
    unsigned idle_visits;
    bool parked;      /* It is not visited, and its task stops before it logs more. */
    bool turned_away; /* A call may have stopped only because we wanted its attention. */
    bool was_full, damaged;
    bool captured_blind;              /* The open call's pointers were read while it ran. */
    uint64_t retried_at;              /* Its tail plus one, when a call was last sent back. */
    struct file_identity subjects[2]; /* What the open call's paths named on entry. */
};

/* What is known of the sites in one file, for every process that maps it. */
struct file_plan {
    struct map by_offset;
    ARRAY(const struct site *) used;  /* A call has stopped there. */
    ARRAY(const struct site *) found; /* By searching. */
    ARRAY(uint64_t) pads;
    uint64_t constants_size; /* Of the read-only mapping that follows its code. */
    bool searched;
};

/* A mapping of code in which calls have stopped. */
struct patched_text {
    struct file_plan *plan;
    struct address_range range;
    uint64_t bias;
    size_t used_seen, found_seen;
    bool has_threads; /* It has started one, and so gets the sites that were found too. */
};

static inline struct address_range guard_of(const struct patched_text *text)
{
    return (struct address_range){text->range.start, text->range.end + text->plan->constants_size};
}

struct trampoline_area {
    struct address_range range;
    uint64_t next;
};

enum space_state {
    SPACE_NEW,
    SPACE_READY,
    SPACE_SHUT_DOWN, /* The stub is there, and takes no more calls. */
    SPACE_UNFIT,     /* None of our memory is there, and none will be. */
};

struct fast_space {
    enum space_state state;
    bool must_leave; /* Another process has set it a limit. */
    bool waited;     /* It has made calls that stopped, with no try at the stub. */
    struct shared_arena *arena;
    struct shared_space *shared; /* NULL if the arena had no room. */
    uint64_t enabled[CALL_NUMBERS / 64];
    uint64_t slots_taken[SLOT_COUNT / 64];
    struct map late_stops; /* At sites that could not be patched at once. */

    /* A site stays after it is restored, since a task may be in its trampoline. */
    ARRAY(struct placed_site) sites;
    ARRAY(struct patched_text) texts;
    ARRAY(struct trampoline_area) areas;

    uint32_t stack_table;
    ARRAY(uint32_t) stack_nodes;
};

struct fastpath {
    struct tracees *tracees;
    struct capture *capture;
    struct stacks *stacks;
    bool watches_mappings;
    struct pages *pages;
    struct async *async;

    unsigned stops_before_stubs;
    struct stub_tables tables;
    ARRAY(enum call_id) calls; /* Those that have rules. */
    struct call_set withheld;
    struct call_set forbidden; /* By a filter that stctrace itself runs under. */
    struct map plans;
    ARRAY(struct shared_arena *) retired; /* Unmapping one can wait until no task does. */

    ARRAY(struct lane *) watched, ready;
    struct stamp_clock clock;
    bool logged_since_poll;
    int64_t poll_period;
};

static inline const struct rule *rule_by_number(const struct fastpath *fastpath, uint64_t number)
{
    return &fastpath->tables.rules[number < CALL_NUMBERS ? fastpath->tables.rule_of[number] : 0];
}

static inline bool has_rule(const struct fastpath *fastpath, uint64_t number)
{
    return rule_by_number(fastpath, number) != fastpath->tables.rules;
}

static inline bool is_enabled(const struct fast_space *space, uint64_t number)
{
    return number < CALL_NUMBERS && space->enabled[number / 64] >> number % 64 & 1;
}

static inline bool has_stub(const struct fast_space *space)
{
    return space && (space->state == SPACE_READY || space->state == SPACE_SHUT_DOWN);
}

static inline struct address_range range_of(uint64_t address, uint64_t length)
{
    uint64_t page = (uint64_t)getpagesize(), end = address + length + page - 1;
    return (struct address_range){address, end < address ? UINT64_MAX : end & -page};
}

static inline bool ranges_overlap(struct address_range a, struct address_range b)
{
    return a.start < b.end && b.start < a.end;
}

/* fastpath.c */
struct fast_space *fast_space_of(struct tracee *task);

/* rules.c. Returns whether the stub is worth having. */
bool rules_build(struct fastpath *fastpath);

/* arena.c. Takes over the empty memfd of a task. */
struct shared_arena *shared_arena_open(pid_t tid, int fd, uint64_t address);
void shared_arena_release(struct fastpath *fastpath, struct shared_arena *arena);
void arenas_free_retired(struct fastpath *fastpath);

/* NULL if there is no room. A block holds what its last user left. */
void *block_take(struct shared_arena *arena, enum block_kind kind);
void block_give_back(struct shared_arena *arena, enum block_kind kind, const void *block);

static inline uint32_t block_offset(const struct shared_arena *arena, const void *block)
{
    return (uint32_t)((const char *)block - arena->memory);
}

/* install.c */
struct setup_call install_first_call(void);
void install_describe_setup(struct stub_tables *tables);
enum remote_outcome install_stub(struct fastpath *fastpath, struct tracee *task);
void install_remove(struct remote *remote);

/* 0 if there is none within reach. More is mapped if there is a remote. */
uint64_t install_trampoline_room(struct tracee *task, struct remote *remote, uint64_t near);

/* sandbox.c. Finds what a filter that we have inherited would do to the stub. */
bool sandbox_try_inherited(struct fastpath *fastpath);

/* bounds.c: what the stub may do in an address space. */
void bounds_begin(struct fastpath *fastpath, struct tracee *task, const struct fast_space *parent);
void bounds_publish_calls(struct fastpath *fastpath, struct tracee *task);
void bounds_narrow(struct fastpath *fastpath, struct tracee *task);
bool bounds_have_room(const struct fast_space *space);
void bounds_publish_guards(struct fast_space *space);
void bounds_note_mapping(struct fastpath *fastpath, struct tracee *task, int64_t result);
bool bounds_stop_watching(struct fast_space *space, struct address_range range);

/* plans.c */
struct file_plan *plan_for(struct fastpath *fastpath, pid_t tid,
                           const struct proc_mapping *mapping);
const struct site *plan_learn(struct fastpath *fastpath, struct tracee *task,
                              const struct patched_text *text, uint64_t call);
void plan_search(struct fastpath *fastpath, struct tracee *task, const struct patched_text *text);
void plans_free(struct fastpath *fastpath);

/*
 * patch.c. Patches the site of the task's call, and with it others in the same file. A caller with
 * no remote has sole use of the space already.
 */
void patch_call_site(struct fastpath *fastpath, struct tracee *task, struct remote *remote);
void patch_prepare(struct fastpath *fastpath, struct tracee *task); /* What needs no stop. */
void patch_before_spawn(struct fastpath *fastpath, struct tracee *task);
void patch_withdraw(struct fastpath *fastpath, struct tracee *task, struct address_range range);
void patch_withdraw_padded(struct fastpath *fastpath, struct tracee *task);
void patch_undo_strays(struct tracee *task);
const struct placed_site *patch_of_call(const struct tracee *task);
const struct placed_site *site_by_trampoline(const struct fast_space *space, uint64_t address);

/* Counts a stop. A try that stops threads, or has failed before, waits for ever more of them. */
bool is_worth_a_try(struct fast_space *space, uint64_t ip);

/* Whether no other task can run in the space. If some can, this may stop them. */
bool take_sole_use(struct fastpath *fastpath, struct tracee *task);

/* lanes.c. Returns whether the task has a lane now, and could not have used one before. */
bool lane_provide(struct fastpath *fastpath, struct tracee *task, uint64_t thread_pointer);
struct slot_settings lane_settings(const struct lane *lane);
bool is_alone(const struct tracee *task);
void lanes_make_way(struct tracee *task);
void lane_grow(struct lane *lane);
bool lane_is_busy(const struct lane *lane);
void lane_unpark(struct fastpath *fastpath, struct lane *lane);
void lane_try_to_park(struct fastpath *fastpath, struct lane *lane);
void lanes_detain(struct space *space);

/* queues.c */
void queues_take_logged(struct fastpath *fastpath, struct tracee *task, const char *pieces,
                        const char *end, int64_t time);

/* drain.c */
void drain_all(struct fastpath *fastpath);

/* Finishes the open call of a task that has been taken out of the stub. */
void drain_finish_evicted(struct fastpath *fastpath, struct lane *lane, int64_t result);

/* removal.c. Gets out of the way of a call that would meet our memory or our patches. */
enum remote_outcome removal_on_entry(struct fastpath *fastpath, struct tracee *task);

/* known_stacks.c. Unwinds the task's call, and returns whether the stub now knows a new stack. */
bool known_stacks_learn(struct fastpath *fastpath, struct tracee *task);
void known_stacks_follow_mapping(struct tracee *task, int64_t result);
