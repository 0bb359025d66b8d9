/* How a task comes to be traced, runs another program, gets a signal, and ends. */
#pragma once

#include "tracer/ebpf/kernel/calls.h"

enum {
    MOST_WANTED = 1 << 16,
    MOST_NAMESPACES = 33,
    MOST_SEGMENTS = 12,
    TASK_IS_EXITING = 0x4,
    GROUP_IS_EXITING = 0x4,
    SIGNAL_KILL = 9,
};

/* From a process's id to an enum adoption. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_WANTED);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, __s32);
    __type(value, __u32);
} wanted SEC(".maps");

/* The id of the task at this address in the tracer's pid namespace, or 0 if it has none there. */
__noinline int id_of(__u64 address)
{
    const kernel_task *task = (const void *)address;
    const struct pid___kernel *pid = BPF_CORE_READ(task, thread_pid);
    __u32 depth = BPF_CORE_READ(pid, level);
    const void *ids = (const void *)pid + bpf_core_field_offset(struct pid___kernel, numbers);
    for (__u32 level = 0; pid && level <= depth && level < MOST_NAMESPACES; level++) {
        const struct upid___kernel *id = ids + level * bpf_core_type_size(struct upid___kernel);
        if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(id, nr);
    }
    return 0;
}

static __always_inline __u64 address_of(kernel_task *task)
{
    __u64 address = 0;
    bpf_probe_read_kernel(&address, sizeof address, &task);
    return address;
}

static __always_inline int process_id_of(kernel_task *task)
{
    return id_of((__u64)BPF_CORE_READ(task, group_leader));
}

/* Its ids are set last, so that no other record of it can come before this one. */
static __always_inline void begin_task(kernel_task *task, int creator, __u64 flags, __u32 adoption)
{
    struct task_state *state =
        bpf_task_storage_get(&states, (void *)task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!state) {
        count_loss();
        return;
    }
    if (state->call.head.pid)
        return;
    state->call.head.pid = process_id_of(task);
    state->call.head.time = bpf_ktime_get_ns();
    state->adopted_at = state->call.head.time;
    state->starting = adoption == ADOPT_COMMAND;
    state->unseen_entry = adoption == ADOPT_RUNNING;
    state->switched_at = adoption ? 0 : state->call.head.time;
    state->left_as = SPAN_PREEMPTED;
    struct birth_report report = {HEAD_OF(state, REPORT_BIRTH, report), creator,
                                  process_id_of(BPF_CORE_READ(task, real_parent)), flags};
    report.head.tid = id_of(address_of(task));
    __sync_fetch_and_add(&counters.tasks, 1);
    send_always(&report.head, sizeof report);
    state->call.head.tid = report.head.tid;
    counters.adopted += adoption != 0;
}

/* The tracer runs this over all tasks, whenever it has added to `wanted`. */
SEC("iter/task")
int adopt_wanted(struct bpf_iter__task___kernel *context)
{
    kernel_task *task = context->task, *tracer = current_task();
    if (!task || task->flags & TASK_IS_EXITING)
        return 0;
    counters.root_mount = (__u64)BPF_CORE_READ(tracer, fs, root.mnt);
    counters.root_folder = (__u64)BPF_CORE_READ(tracer, fs, root.dentry);
    int pid = process_id_of(task);
    __u32 *adoption = bpf_map_lookup_elem(&wanted, &pid);
    if (adoption)
        begin_task(task, 0, 0, *adoption);
    return 0;
}

SEC("tp_btf/task_newtask")
int on_new_task(__u64 *arguments)
{
    struct task_state *creator = state_of(current_task());
    if (creator && !creator->starting)
        begin_task((void *)arguments[0], creator->call.head.tid, arguments[1], 0);
    return 0;
}

struct image_walk {
    struct draft *draft;
    __u64 file, next;
    bool found;
};

static long find_start(kernel_task *task, struct vm_area_struct___kernel *area,
                       struct image_walk *walk)
{
    (void)task;
    walk->file = (__u64)BPF_CORE_READ(area, vm_file);
    walk->next = area->vm_start - area->vm_pgoff * PAGE_BYTES;
    return 0;
}

static long add_area(kernel_task *task, struct vm_area_struct___kernel *area,
                     struct image_walk *walk)
{
    (void)task;
    struct report_part *part = part_begin(walk->draft, PART_MAPPING, 0);
    walk->found = part && (__u64)BPF_CORE_READ(area, vm_file) == walk->file;
    if (!part || !walk->found)
        return 0;
    *(struct mapping_part *)(part + 1) = (struct mapping_part){
        area->vm_start, area->vm_end, area->vm_pgoff * PAGE_BYTES, area->vm_flags};
    part_end(walk->draft, part, sizeof(struct mapping_part));
    walk->next = area->vm_end;
    return 0;
}

static long add_next_area(__u32 step, struct image_walk *walk)
{
    (void)step;
    return bpf_find_vma((void *)current_task(), walk->next, add_area, walk, 0) != 0 || !walk->found;
}

/* The segments of the file that is mapped at `code`. That of its data may lie apart. */
static __always_inline void add_image(struct draft *draft, __u64 code, __u64 data)
{
    struct image_walk walk = {.draft = draft};
    if (bpf_find_vma((void *)current_task(), code, find_start, &walk, 0) != 0 ||
        !add_file(draft, (const void *)walk.file, 0))
        return;
    bpf_loop(MOST_SEGMENTS, add_next_area, &walk, 0);
    if (walk.next <= data) {
        walk.next = data;
        bpf_loop(MOST_SEGMENTS, add_next_area, &walk, 0);
    }
}

SEC("tp_btf/sched_process_exec")
int on_exec(void *context)
{
    (void)context;
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state)
        return 0;
    int former_tid = state->call.head.tid;
    state->call.head.tid = state->call.head.pid;
    state->starting = state->unseen_entry = false;
    state->copied = true; /* The memory is another program's now. */
    forget_descriptors(state);
    struct exec_report report = {HEAD_OF(state, REPORT_EXEC, report), former_tid};
    struct draft *draft = draft_begin(DRAFT_EXEC, &report, sizeof report);
    if (!draft)
        return 0;
    struct mm_struct___kernel *memory = task->mm;
    __u64 entry = saved_ip((void *)bpf_task_pt_regs((void *)task)), code = memory->start_code;
    add_memory(draft, PART_COMMAND, memory->arg_start, memory->arg_end - memory->arg_start);
    add_image(draft, code, memory->start_data);
    if (entry < code || entry > memory->end_code) /* The dynamic loader's. */
        add_image(draft, entry, 0);
    draft_send(draft, true);
    return 0;
}

/* The scheduler's own sum is brought up to date only at a tick or a switch. */
static __always_inline __u64 time_on_cpu(kernel_task *task, const struct task_state *state,
                                         __u64 now)
{
    return state->switched_at && state->left_as == SPAN_RAN
               ? state->runtime_at_switch + (now - state->switched_at)
               : task->se.sum_exec_runtime;
}

static __always_inline void send_schedule(struct task_state *state, __u64 now)
{
    if (!settings.reports_schedule || !state->switched_at || state->starting)
        return;
    struct schedule_report report = {HEAD_OF(state, REPORT_SCHEDULE, report), state->woken_at, now,
                                     state->left_as, bpf_get_smp_processor_id()};
    report.head.time = state->switched_at;
    send(&report.head, sizeof report);
}

SEC("tp_btf/sched_process_exit")
int on_exit(void *context)
{
    (void)context;
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state)
        return 0;
    if (state->duties && !(state->call.head.flags & REPORT_WAS_ANNOUNCED))
        announce_call(state);
    struct exit_report report = {.head = HEAD_OF(state, REPORT_EXIT, report)};
    send_schedule(state, report.head.time);
    report.status =
        task->signal->flags & GROUP_IS_EXITING ? task->signal->group_exit_code : task->exit_code;
    report.usage[0] = time_on_cpu(task, state, report.head.time);
    report.usage[1] = run_queue_time(task);
    read_storage(task, &report.usage[2]);
    send_always(&report.head, sizeof report);
    state->exited = true;
    __sync_fetch_and_add(&counters.tasks, ~0ULL);
    return 0;
}

SEC("tp_btf/signal_deliver")
int on_signal(__u64 *arguments)
{
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state || state->starting || (int)arguments[0] == SIGNAL_KILL)
        return 0;
    struct signal_report report = {HEAD_OF(state, REPORT_SIGNAL, report), (__u32)arguments[0],
                                   saved_ip((void *)bpf_task_pt_regs((void *)task))};
    bpf_probe_read_kernel(report.info, sizeof report.info, (void *)arguments[1]);
    send(&report.head, sizeof report);
    return 0;
}
