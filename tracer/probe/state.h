/* What the files of the probes share. */
#pragma once

#include "tracer/arch/displaced.h"
#include "tracer/probe/code_file.h"
#include "tracer/probe/kernel_probes.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/spec.h"
#include "tracer/symbols/demangler.h"
#include "tracer/tracee/code.h"

struct probe {
    uint64_t id; /* From 1, and never used again. */
    struct probe_spec spec;
    uint64_t hits;
    bool placed;            /* It has been set somewhere, at some time. */
    struct failure refusal; /* Why it was not set where its name was found. */
};

/* What a breakpoint is for, besides the probes that are on it. */
enum duty {
    DUTY_START = 1 << 0,   /* The command's libraries have been loaded. */
    DUTY_RETURN = 1 << 1,  /* A call that is being followed may come back here. */
    DUTY_CHOOSER = 1 << 2, /* The code that picks an indirect function. */
    DUTY_LONGJMP = 1 << 3, /* These two end calls that never return. */
    DUTY_CATCH = 1 << 4,
};

struct breakpoint {
    uint64_t address;
    const struct code_file *file; /* Only to be compared. */
    uint64_t bias;
    uint8_t original, instruction_size;
    unsigned duties;
    ARRAY(uint64_t) probe_ids;
};

/* An executable, private mapping of a file. */
struct region {
    struct proc_mapping mapping; /* Without its name. */
    struct code_file *file;
    struct placed_code code;
};

struct choice {
    uint64_t chooser, function;
};

enum { DISPLACED_ROOM = 48 };

struct borrowed_bytes {
    uint64_t place; /* 0 if they have not been read. */
    uint8_t original[DISPLACED_ROOM];
};

struct probe_space {
    ARRAY(struct region) regions;
    struct map breakpoints; /* By address. */
    ARRAY(struct choice) choices;
    struct borrowed_bytes borrowed;
    bool surveyed;
    bool forked; /* Its memory was copied at a moment that the probes did not see. */
};

/* A call whose return is awaited: that of a probe, or else of the chooser at `function`. */
struct open_call {
    uint64_t probe_id, function;
    uint64_t slot, return_address; /* The slot is where on the stack that address is. */
};

enum { SIGNAL_ACTION_SIZE = 32 };

/* The program's wishes for SIGTRAP, which the kernel overrides when a breakpoint is hit. */
struct trap_wishes {
    bool blocked, ignored, caught;
    bool action_known;
    uint8_t action[SIGNAL_ACTION_SIZE]; /* As rt_sigaction takes it. */
};

struct probe_task {
    ARRAY(struct open_call) open_calls;
    struct trap_wishes wishes, asked; /* `asked` is that of an rt_sigaction under way. */
    bool entering_handler;
    bool call_seen;    /* The hooks saw the entry of its call. */
    bool code_changes; /* That call may change what code is mapped. */

    /* A hit that has been sent, although a signal kept its instruction from running. */
    struct {
        uint64_t address, stack_pointer;
        bool next; /* The task is about to try it again. */
    } retry;
};

struct probes {
    struct tracees *tracees;
    struct capture *capture;
    struct stacks *stacks;
    const struct probe_options *options;
    struct kernel_probes *kernel; /* With it, no task ever stops, and there are no other probes. */
    struct probe_requests requests;
    ARRAY(struct probe *) list;
    uint64_t last_id;
    bool may_break;    /* There may be breakpoints, now or later. */
    bool follows_code; /* For those, or for the names in captures. */
    bool started;      /* The program's own libraries are there, and the probes have been judged. */
    bool withdrawn;
    struct failure failure;

    struct code_files files;
    struct demangler demangler;
    struct buffer text;
    struct console *console;
};

/* list.c. Adding takes over the spec, and sets the probe in every process. */
struct probe *probe_add(struct probes *probes, struct probe_spec *spec);
void probe_change(struct probes *probes, struct probe *probe, struct probe_spec *spec);
void probe_remove(struct probes *probes, struct probe *probe);
struct probe *probe_by_id(const struct probes *probes, uint64_t id);
struct probe *probe_by_label(const struct probes *probes, const char *label);
struct probe_task *probe_task_of(struct tracee *task);

/* resolve.c */
const struct targets *resolve_in_file(struct probes *probes, struct probe *probe,
                                      struct code_file *file);
bool resolve_covers_file(const struct probe_spec *spec, const struct code_file *file);

/* The name as a programmer would write it, with no parameters. Free the result. */
char *resolve_plain_name(struct probes *probes, const struct symbol *symbol);

/* verdict.c. `running`: the program was not just started, so its libraries are what they are. */
enum verdict { PROBE_SET, PROBE_WAITING, PROBE_LIKELY_WRONG, PROBE_WRONG };
enum verdict verdict_on(struct probes *probes, const struct probe *probe, bool running,
                        struct failure *reason);
void verdict_at_start(struct probes *probes);
void verdict_at_end(struct probes *probes);

/* placement.c. Updating reads the mappings, and makes the breakpoints those that are wanted. */
void placement_update(struct probes *probes, struct tracee *task);
void placement_update_all(struct probes *probes);
struct probe_space *placement_copy(const struct probe_space *parent);
const struct region *region_at(const struct probe_space *space, uint64_t address);

/* breakpoints.c. The record is made if need be; NULL if the address is in no file's code. */
struct breakpoint *breakpoint_at(struct probe_space *space, uint64_t address);
bool breakpoint_insert(struct probes *probes, struct tracee *task, struct breakpoint *breakpoint);
void breakpoint_lift(struct probes *probes, struct tracee *task, uint64_t address);
void breakpoint_free(struct breakpoint *breakpoint);

static inline bool breakpoint_is_in(const struct space *space, uint64_t address)
{
    const struct code_change *change = code_change_at(space, address);
    return change && change->is_breakpoint;
}

/* Finds out whether it is in, where the record may be wrong. */
void breakpoint_recheck(struct tracee *task, struct breakpoint *breakpoint);

/* The instruction at an address, as it would be with no breakpoints. */
bool breakpoint_decode(struct tracee *task, enum abi abi, uint64_t address,
                       struct instruction *instruction);

/* indirect.c. The function that a chooser has picked, or 0 if it has not run yet. */
uint64_t indirect_choice(struct tracee *task, const struct region *region, uint64_t chooser);

/* returns.c. The registers are those at the breakpoint. */
void returns_expect(struct probes *probes, struct tracee *task, const struct registers *registers,
                    uint64_t probe_id);
void returns_arrive(struct probes *probes, struct tracee *task, const struct registers *registers,
                    int64_t now);
void returns_abandon(struct tracee *task, uint64_t stack_pointer);

/* hits.c. The task's own registers must have the same instruction and stack pointers. */
void hit_send(struct probes *probes, struct tracee *task, struct probe *probe,
              const struct registers *registers, int64_t now);

/* sigtrap.c */
void sigtrap_read_mask(struct tracee *task);
void sigtrap_read_all(struct tracee *task);
void sigtrap_on_entry(struct tracee *task);
void sigtrap_on_exit(struct probes *probes, struct tracee *task, int64_t result);
bool sigtrap_call_matters(enum call_id call);

/* These two undo what a trap did. The second returns false if the task has a new wait status. */
void sigtrap_restore_mask(struct tracee *task);
bool sigtrap_restore_action(struct probes *probes, struct tracee *task);
