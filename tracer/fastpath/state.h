/* What the files of the fast path share. */
#pragma once

#include "tracer/arch/site.h"
#include "tracer/arch/stamps.h"
#include "tracer/arch/stub.h"
#include "tracer/fastpath/fastpath.h"
#include "tracer/tracee/code.h"

struct lane {
    struct tracee *task;
    struct shared_lane *shared; /* The tracee can write all of it: trust nothing there. */
    uint64_t address;           /* Of the same memory in the tracee. */
    const struct known_descriptors *table;
    uint8_t number;
    bool indexed; /* The task's thread pointer leads to it. */
    uint16_t index_slot;
    bool damaged;

    uint64_t tail, head;
    struct record next;
    bool skipping;       /* The call under way is one that no sink wants. */
    bool captured_blind; /* The open call's pointers were read while it ran. */
};

struct trampoline_area {
    uint64_t start, used;
};

enum { AREA_SIZE = 0x4000 };

struct fast_space {
    bool shut_down;
    bool abandoned;  /* Some of our memory is no longer there. */
    struct map hits; /* By the address after the call instruction. */

    /* A child inherits these. A site stays after it is restored: a task may be in its trampoline.
     */
    bool stub_mapped, stub_ready;
    ARRAY(struct site) sites;
    ARRAY(struct trampoline_area) areas;

    char *shared;
    uint64_t shared_address;
    bool shared_ready, gate_taken;
    struct lane *lanes[LANE_COUNT + 1]; /* By number, from 1. */
    bool spoilt[LANE_COUNT + 1]; /* A task that took its owner's thread pointer may be in it. */
};

struct fastpath {
    struct tracees *tracees;
    struct capture *capture;
    struct call_set withheld;
    struct rule rules[RULE_COUNT];
    struct rule offered[RULE_COUNT]; /* The stub's: a call that is withheld may still be logged. */
    bool gate_files_only;
    ARRAY(struct lane *) lanes, ready;
    struct stamp_clock clock;
    bool logged_since_poll;
    int64_t poll_period;
};

/* rules.c. Returns whether the stub is worth having. */
bool rules_build(const struct needs *needs, struct rule rules[RULE_COUNT]);

/* install.c. Each does what is not done yet; an interrupted remote can be taken up again. */
bool install_possible(const struct tracee *task);
bool install_stub(const struct fastpath *fastpath, struct remote *remote);
bool install_shared_memory(struct remote *remote);
bool install_trampoline_room(struct remote *remote, uint64_t near, uint64_t *room);

/* patch.c */
bool patch_plan(struct fastpath *fastpath, struct tracee *task, uint64_t call, struct site *site);
bool patch_apply(struct tracee *task, const struct site *site);
struct site *site_by_trampoline(const struct fast_space *space, uint64_t address);

/* retreat.c. Takes the shared memory away before a call that would hold it against the program. */
enum remote_outcome remove_before_limit(struct fastpath *fastpath, struct tracee *task);

/* lanes.c */
bool lane_possible(const struct tracee *task);
void lane_grant(struct fastpath *fastpath, struct tracee *task);

/* drain.c. Finishes the open call of a task that has been taken out of the stub. */
void drain_finish_evicted(struct fastpath *fastpath, struct lane *lane, int64_t result);
