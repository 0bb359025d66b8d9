/* The entry and the return of a call. Most calls get one record, at their return. */
#pragma once

#include "tracer/ebpf/kernel/requests.h"

#define ENTRY_SIZE __builtin_offsetof(struct call_report, result)
#define UNMETERED_SIZE __builtin_offsetof(struct call_report, meters)

/* Without `volatile`, clang takes the settings for the zeros that they are in the object file. */
typedef const volatile struct call_rule fixed_rule;

static __always_inline fixed_rule *rule_for(__u32 abi, __u64 number)
{
    return &settings.rules[abi & 1][at_most(number, RULED_NUMBERS - 1)];
}

static __always_inline fixed_rule *rule_of(const struct call_report *call)
{
    return rule_for((call->head.flags & REPORT_COMPAT) != 0, call->number);
}

static __always_inline __u64 register_at(const struct call_report *call, __u64 index)
{
    return call->registers[at_most(index, CALL_REGISTERS - 1)];
}

/* Returns whether all of it was there. */
__noinline int add_arguments(struct draft *draft, const struct call_report *call, __u32 moment)
{
    if (!call)
        return false;
    fixed_rule *rule = rule_of(call);
    int complete = true;
    for (__u32 i = 0; i < CALL_REGISTERS; i++) {
        struct copy_rule copy = rule->copies[i];
        if (copy.moments & moment)
            complete &= add_argument(draft, call, &copy, i,
                                     moment == COPY_ON_ENTRY ? PART_MEMORY_IN : PART_MEMORY_OUT);
    }
    return complete;
}

/* With no copies: they are left for the return. */
static __always_inline void announce_call(struct task_state *state)
{
    struct report_head *head = &state->call.head;
    head->kind = REPORT_ENTRY;
    head->size = ENTRY_SIZE;
    if (send(head, ENTRY_SIZE))
        head->flags |= REPORT_WAS_ANNOUNCED;
}

static __always_inline void announce_with_copies(struct task_state *state)
{
    state->call.head.kind = REPORT_ENTRY;
    struct draft *draft = draft_begin(DRAFT_ENTRY, &state->call, ENTRY_SIZE);
    if (!draft)
        return;
    bool complete = add_arguments(draft, &state->call, COPY_ON_ENTRY);
    if (draft_send(draft, false)) {
        state->call.head.flags |= REPORT_WAS_ANNOUNCED;
        state->copied = complete;
    }
}

/* FIONCLEX, FIOCLEX, FICLONE and FICLONERANGE. */
static __always_inline bool is_modelled_ioctl(__u32 request)
{
    return request == 0x5450 || request == 0x5451 || request == 0x40049409 || request == 0x4020940d;
}

static __always_inline void read_storage(kernel_task *task, __u64 bytes[2])
{
    bool counts = bpf_core_field_exists(task->ioac.read_bytes);
    bytes[0] = counts ? task->ioac.read_bytes : 0;
    bytes[1] = counts ? task->ioac.write_bytes : 0;
}

static __always_inline __u64 run_queue_time(kernel_task *task)
{
    return bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
}

static __always_inline void bind_file(kernel_task *task, struct task_state *state, __u32 drafter,
                                      fixed_rule *rule, const int side)
{
    struct call_report *call = &state->call;
    kernel_file *file = NULL;
    if (rule->descriptors[side] >= 0)
        file = require_descriptor(task, state, drafter,
                                  (__u32)register_at(call, (__u64)rule->descriptors[side]));
    state->files[side] = file;
    call->meters.positions[side][0] =
        file && rule->duties & DUTY_POSITIONS ? BPF_CORE_READ(file, f_pos) : -1;
}

/* Returns the call's rule, or NULL if it is not wanted. */
static __always_inline fixed_rule *begin_call(kernel_task *task, struct task_state *state,
                                              const struct pt_regs___kernel *saved, long number,
                                              __u32 drafter)
{
    struct call_report *call = &state->call;
    __u32 abi = call_abi_index(&task->thread_info);
    fixed_rule *rule = rule_for(abi, (__u32)number);
    state->duties = 0;
    state->unseen_entry = false;
    if (!rule->duties || (state->starting && !(rule->duties & DUTY_EXEC)))
        return NULL;
    copy_call_registers(saved, abi, call->registers);
    if (rule->duties & DUTY_FEW_IOCTLS && !is_modelled_ioctl((__u32)call->registers[1]))
        return NULL;
    call->number = (__u32)number;
    call->ip = saved_ip(saved);
    call->head.flags = abi ? REPORT_COMPAT : 0;
    state->copied = false;
    bind_file(task, state, drafter, rule, 0);
    bind_file(task, state, drafter, rule, 1);
    read_storage(task, call->meters.storage_bytes);
    return rule;
}

SEC("tp_btf/sys_enter")
int on_call_entry(__u64 *arguments)
{
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    fixed_rule *rule =
        state ? begin_call(task, state, (void *)arguments[0], (long)arguments[1], DRAFT_ENTRY)
              : NULL;
    if (!rule)
        return 0;
    __u16 duties = rule->duties;
    if (duties & DUTY_CLOSE)
        state->stamps[state->call.registers[0] % STAMPS] = 0;
    if (duties & DUTY_CLOSE_RANGE)
        forget_descriptors(state);
    if (duties & DUTY_AIO_SUBMIT)
        send_aio_submissions(state);
    state->call.head.time = bpf_ktime_get_ns();
    state->call.meters.time_off_cpu = 0;
    state->call.meters.run_queue_time = run_queue_time(task);
    /* Another thread may be given a number as soon as this call has freed it. */
    if (duties & DUTY_ANNOUNCE)
        announce_with_copies(state);
    else if (duties & (DUTY_CLOSE | DUTY_CLOSE_RANGE | DUTY_REPLACE) &&
             task->files->count.counter > 1)
        announce_call(state);
    state->duties = duties;
    return 0;
}

/* Returns whether there is anything to tell. */
static __always_inline bool read_meters(kernel_task *task, struct task_state *state, __u16 duties,
                                        __u64 queued)
{
    struct call_report *call = &state->call;
    __u64 now[2], news = call->meters.run_queue_time = queued - call->meters.run_queue_time;
    read_storage(task, now);
    for (int side = 0; side < 2; side++) {
        kernel_file *file = state->files[side];
        __s64 position = file && duties & DUTY_POSITIONS ? BPF_CORE_READ(file, f_pos) : -1;
        call->meters.positions[side][1] = position;
        call->meters.storage_bytes[side] = now[side] - call->meters.storage_bytes[side];
        news |= call->meters.storage_bytes[side] | (position > 0);
    }
    call->head.flags |= REPORT_METERED;
    return news | call->meters.time_off_cpu;
}

static __always_inline void add_new_file(kernel_task *task, struct task_state *state,
                                         struct draft *draft, __u32 fd, __u32 index)
{
    kernel_file *file = file_behind(task, fd);
    if (add_file(draft, file, index))
        state->stamps[fd % STAMPS] = stamp_of(file, fd);
}

static __always_inline void add_outcome(kernel_task *task, struct task_state *state,
                                        struct draft *draft, __u16 duties)
{
    const struct call_report *call = &state->call;
    __u32 pair[2];
    if (duties & DUTY_NEW_FILE)
        add_new_file(task, state, draft, (__u32)call->result, 0);
    if (duties & DUTY_NEW_PAIR &&
        bpf_probe_read_user(pair, sizeof pair, (void *)register_at(call, rule_of(call)->pair)) ==
            0) {
        add_new_file(task, state, draft, pair[0], 0);
        add_new_file(task, state, draft, pair[1], 1);
    }
    if (duties & DUTY_NEW_FOLDER)
        add_path(draft,
                 (__u64)BPF_CORE_READ(task, fs) +
                     bpf_core_field_offset(struct fs_struct___kernel, pwd),
                 0);
}

/* A call that was under way at the attach counts from then, and its first position is unknown. */
static __always_inline void begin_late(kernel_task *task, struct task_state *state,
                                       const struct pt_regs___kernel *saved)
{
    fixed_rule *rule = begin_call(task, state, saved, saved_call_number(saved), DRAFT_RETURN);
    if (!rule || saved_call_number(saved) < 0 || rule->duties & DUTY_EXEC)
        return;
    state->call.meters.positions[0][0] = state->call.meters.positions[1][0] = -1;
    state->call.meters.run_queue_time = run_queue_time(task);
    state->call.meters.time_off_cpu = bpf_ktime_get_ns() - state->adopted_at;
    state->duties = rule->duties;
}

SEC("tp_btf/sys_exit")
int on_call_return(__u64 *arguments)
{
    enum { MOST_ERRORS = 4095 };
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state)
        return 0;
    if (state->unseen_entry)
        begin_late(task, state, (void *)arguments[0]);
    __u16 duties = state->duties;
    if (!duties)
        return 0;
    struct call_report *call = &state->call;
    state->duties = 0;
    __u64 queued = run_queue_time(task);
    call->ended = bpf_ktime_get_ns();
    call->result = (__s64)arguments[1];
    call->head.kind = REPORT_RETURN;
    if (duties & DUTY_AIO_REAP)
        send_aio_completions(state);
    bool has_meters = duties & DUTY_METER && read_meters(task, state, duties, queued);
    __u16 size = has_meters ? sizeof *call : UNMETERED_SIZE;
    if (!(duties & (DUTY_COPY | DUTY_NEW_FILE | DUTY_NEW_FOLDER))) {
        send(&call->head, call->head.size = size);
        return 0;
    }
    struct draft *draft = draft_begin(DRAFT_RETURN, call, size);
    if (!draft)
        return 0;
    if (!state->copied) /* By now the kernel has brought in the pages that it read itself. */
        add_arguments(draft, call, COPY_ON_ENTRY);
    if ((__u64)call->result < (__u64)-MOST_ERRORS) {
        add_arguments(draft, call, COPY_ON_EXIT);
        add_outcome(task, state, draft, duties);
    }
    draft_send(draft, false);
    return 0;
}
