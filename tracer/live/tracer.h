/*
 * The state of a live trace. The fast path's rings are drained before a stop is handled, so events
 * keep their order.
 */
#pragma once

#include "tracer/capture/state.h"
#include "tracer/live/backlog.h"
#include "tracer/live/live.h"
#include "tracer/live/memory_budget.h"
#include "tracer/live/signals.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/remote_call.h"
#include "tracer/tracee/stop.h"

/* How a live source gets at its tasks. What comes before and after is the same for all. */
struct mechanism {
    bool (*prepare)(struct tracer *tracer, struct failure *failure);

    /* The process is a child that has not run the command yet, and waits. */
    bool (*take_command)(struct tracer *tracer, pid_t pid, struct failure *failure);
    bool (*attach)(struct tracer *tracer, struct failure *failure);
    void (*run)(struct tracer *tracer);
    void (*release)(struct tracer *tracer); /* Optional. */
};

struct tracer {
    const struct mechanism *mechanism;
    struct ebpf *ebpf;
    const struct live_options *options;
    struct tracees tracees;
    struct capture capture;
    struct signals signals;
    struct launch_report *launch_report;
    struct buffer filter; /* Empty if there is none. */
    bool leaving;         /* The trace is to end now, even if the command runs on. */
    int64_t deadline;     /* From --duration; see running.c. */
    bool waits_sent, told_of_stragglers;
    struct memory_budget budget;
    bool short_of_memory;
    bool seeing_out; /* The trace has ended, and the outputs wait for the command to end too. */
    int64_t next_timeout; /* Of a restarted wait, or of an injected delay. */

    bool may_trace_any; /* It has CAP_SYS_PTRACE, so no process can hide from it. */
    struct stacks *stacks;
    bool stacks_asked_for;   /* By an output, and not just by a probe. */
    struct backlog *backlog; /* NULL if events cannot wait. */
    struct async *async;
    struct pages *pages;
    struct fastpath *fastpath;
    struct sampler *sampler;
    struct schedule_times usage_at_start; /* The tracer's own. */
    struct probes *probes;
};

/* launch.c. Memory shared with the child, which says here why it never became the command. */
struct launch_report {
    struct failure failure;
    int exit_status;
};

/* If this fails, or the root ends while the tracer is still starting, see tracer->launch_report. */
bool launch_command(struct tracer *tracer);

/* seize.c. Becomes the task's tracer, without stopping it. On failure, errno has the cause. */
bool seize_task(const struct tracer *tracer, pid_t tid);

bool seize_command(struct tracer *tracer, pid_t pid, struct failure *failure);

/* Words the cause and the cure of a failed seize_task(). */
void explain_refusal(pid_t pid, int error, struct failure *failure);

/*
 * attach.c. Takes every thread and mapping that the processes have, and starts the trace. If a
 * command has started it, a refusal is only a warning.
 */
bool attach_all(struct tracer *tracer, struct failure *failure);

/* The trace goes by this process's command. */
void attach_start_trace(struct tracer *tracer, pid_t pid);

/* Asks every task to stop; from now on each is let go when it does. */
void detach_begin(struct tracer *tracer);

/* running.c. The processes that -p names, by their leaders' ids. The caller frees the items. */
struct number_list running_named(const struct tracer *tracer);

/* Warns of descendants that --tree would have taken. */
void running_warn_of_children(struct tracer *tracer);

/* Sets tracer->leaving once --duration has passed. Returns when that is. */
int64_t running_check_deadline(struct tracer *tracer, int64_t now);

/* The command ended so long ago. Says once, on a terminal, why the trace has not. */
void running_tell_of_stragglers(struct tracer *tracer, int64_t elapsed);

/* As the trace ends, and before that disturbs any task. Only the first call does anything. */
void running_send_waits(struct tracer *tracer);

/* attach_filter.c */
enum remote_outcome attach_filter_on_entry(struct tracer *tracer, struct tracee *task,
                                           const struct stop *stop);

/* filter.c. The data of our SECCOMP_RET_TRACE, which tells it from one of the program's own. */
enum { FILTER_TAG = 0x5c7a };

/* Leaves the BPF instructions in tracer->filter. */
bool filter_build(struct tracer *tracer, struct failure *failure);

/* Installs it in the calling process. Safe after fork; leaves the cause of a failure in errno. */
bool filter_install(const struct buffer *filter);

/* loop.c. Handles stops until no task is left, or until the user has asked for the report. */
void loop_run(struct tracer *tracer);
bool loop_ends_with_command(const struct tracer *tracer);
bool loop_is_told_to_leave(const struct tracer *tracer);

/* dispatch.c. Handles one wait status, and lets the task go on. Returns when the handling began. */
int64_t dispatch_stop(struct tracer *tracer, struct wait_report report);

/* calls.c */
void calls_on_entry(struct tracer *tracer, struct tracee *task, const struct stop *stop);
void calls_on_exit(struct tracer *tracer, struct tracee *task, const struct stop *stop);

/* Sends the task's open call, if it has one, with a result that was found some other way. */
void calls_finish(struct tracer *tracer, struct tracee *task, int64_t result);

/* Whether the exit stop of a clone or an exec would show nothing that its event does not. */
bool calls_can_finish_early(const struct tracer *tracer, const struct tracee *task);

/* 0 unless an output wants stacks. */
uint32_t take_stack(struct tracer *tracer, struct tracee *task);

/* tamper.c */
void tamper_add_needs(const struct tampering *tampering, struct needs *needs);
bool tamper_sends_signals(const struct tampering *tampering);

/* The call has been captured. Returns whether its memory has changed since. */
bool tamper_on_entry(struct tracer *tracer, struct tracee *task, const struct raw_call *raw);

/* Returns the result that the program gets. */
int64_t tamper_on_exit(struct tracer *tracer, struct tracee *task, int64_t result);

/* Once the call has been captured; see CALL_INJECTED. */
void tamper_hide_success(struct event_builder *call);

/* Ends a call's stop, now or when its delay is over. */
void tamper_resume(struct tracer *tracer, struct tracee *task, enum call_phase phase);
void tamper_expire(struct tracer *tracer, int64_t now);
void tamper_free_task(struct tracee *task);

/* watch.c */
bool sets_ids(enum call_id call);
/* The first comes before the call can be sent back to the stub; the second only if it is not. */
enum remote_outcome watch_before_call(struct tracer *tracer, struct tracee *task);
void watch_entry(struct tracer *tracer, struct tracee *task);

/* restart.c */
void restart_on_entry(struct tracee *task, const struct stop *stop);
void restart_on_exit(struct tracer *tracer, struct tracee *task, int64_t result);

/* `signal` is 0 at a trap. */
void restart_on_wake(struct tracer *tracer, struct tracee *task, int signal);

/* A stop signal breaks these waits in an untraced program too. */
void restart_on_group_stop(struct tracee *task);

/* Wakes the tasks whose deadline has come. */
void restart_expire(struct tracer *tracer, int64_t now);

/* spawn.c */
void spawn_on_entry(struct tracer *tracer, struct tracee *task);
void spawn_on_event(struct tracer *tracer, struct tracee *creator, pid_t child_tid);
void spawn_on_exit(struct tracer *tracer, struct tracee *task);

/* The first stop of a task that is not known, or the stop at which a known one first runs. */
void spawn_hold(struct tracer *tracer, pid_t tid, int status);
void spawn_on_first_stop(struct tracer *tracer, struct tracee *task);

/* Adopts the held tasks whose creators have died. */
void spawn_adopt_orphans(struct tracer *tracer);

/* Any known task of the process, or NULL. */
struct tracee *spawn_find_sibling(const struct tracer *tracer, pid_t pid);

/* Makes a held task known from what /proc says of it. */
void spawn_adopt(struct tracer *tracer, struct tracee *task);

/* Sends the EVENT_TASK of a task that has no creator. */
void spawn_send_first_task(struct tracer *tracer, struct tracee *task, int64_t time);

/* lifecycle.c. Returns the task that now has the leader's id, which it has resumed. */
struct tracee *lifecycle_on_exec(struct tracer *tracer, struct tracee *leader, pid_t former_tid);

/* For a thread's exec. It frees the leader, and returns the thread, which now has that id. */
struct tracee *lifecycle_replace_leader(struct tracer *tracer, struct tracee *leader,
                                        struct tracee *thread);

/* Sends the EVENT_START of a command. */
void lifecycle_send_start(struct tracer *tracer, int64_t began);

/* Resumes the task. */
void lifecycle_on_exiting(struct tracer *tracer, struct tracee *task);

/* These three free the task. */
void lifecycle_leave_at_exec(struct tracer *tracer, struct tracee *leader, pid_t former_tid);
void lifecycle_on_gone(struct tracer *tracer, struct tracee *task, struct wait_report report);
void lifecycle_on_detached(struct tracer *tracer, struct tracee *task);

void lifecycle_on_root_gone(struct tracer *tracer, int status);

/* Tells the sinks that the trace of a living task ends here. */
void lifecycle_send_detached(struct tracer *tracer, struct tracee *task);

/* tasks.c. The task is held until task_inherit() or task_stand_alone() gives it what tasks share.
 */
struct tracee *task_add(struct tracer *tracer, pid_t tid);
void task_inherit(struct tracer *tracer, struct tracee *task, struct tracee *creator,
                  uint64_t flags);
void task_stand_alone(struct tracer *tracer, struct tracee *task, pid_t pid);

/* For exec. */
void task_replace_space(struct tracer *tracer, struct tracee *task);

void task_free(struct tracer *tracer, struct tracee *task);
