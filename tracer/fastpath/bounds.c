/* What the stub may do in an address space: which calls it takes and adds, and on which memory. */
#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"

#include <sys/mman.h>
#include <sys/stat.h>

static uint32_t allowed_helpers(const struct call_set *forbidden, bool changed_root)
{
    uint32_t helpers = 0;
    for (enum helper helper = 0; helper < HELPER_COUNT; helper++)
        helpers |= (uint32_t)!call_set_has(forbidden, stub_helper_calls[helper]) << helper;
    if (call_set_has(forbidden, CALL_gettid))
        helpers &= ~(1U << HELPER_COPY);
    /* The stub would name files as the jail does, and stops as the host does. */
    return changed_root ? helpers & ~(1U << HELPER_NAME | 1U << HELPER_CWD)
                        : helpers | 1U << HELPER_PATHS;
}

void bounds_publish_calls(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    if (!has_stub(space) || !space->shared)
        return;
    struct call_set forbidden = fastpath->forbidden;
    bool changed_root = false;
    SPACE_FOR_EACH (user, task->space) {
        call_set_merge(&forbidden, &user->process->forbidden);
        changed_root |= user->process->changed_root;
    }
    memset(space->enabled, 0, sizeof space->enabled);
    for (size_t i = 0; i < fastpath->calls.count; i++) {
        enum call_id call = fastpath->calls.items[i];
        int number = syscall_number(native_abis[0].abi, call);
        if (space->state == SPACE_READY && !space->must_leave && !call_set_has(&forbidden, call) &&
            !call_set_has(&fastpath->withheld, call))
            space->enabled[number / 64] |= UINT64_C(1) << number % 64;
    }
    for (size_t i = 0; i < COUNT_OF(space->enabled); i++)
        space->shared->enabled[i] = space->enabled[i];
    space->shared->helpers =
        space->state == SPACE_READY ? allowed_helpers(&forbidden, changed_root) : 0;
}

/* It may have been given leave for a call of its own, just before that was withdrawn. */
static bool may_add_calls(const struct fastpath *fastpath, const struct lane *lane)
{
    const struct tracee *task = lane->task;
    const struct rule *rule = rule_by_number(fastpath, task->call.event.number);
    bool only_transfers = (rule->operation == OP_READ || rule->operation == OP_WRITE) &&
                          rule->data < 0 && !lane->shared->attention;
    return !(task->call_open && only_transfers) && lane_is_busy(lane);
}

void bounds_narrow(struct fastpath *fastpath, struct tracee *task)
{
    if (!has_stub(task->space->fast))
        return;
    bounds_publish_calls(fastpath, task);
    /* Now an open call is one that is really under way. */
    drain_all(fastpath);
    SPACE_FOR_EACH (other, task->space) {
        if (!other->lane || other->stopped)
            continue;
        if (may_add_calls(fastpath, other->lane))
            stop_request(other);
        lane_unpark(fastpath, other->lane); /* It may no longer stop when its call ends. */
    }
}

void fastpath_withhold(struct fastpath *fastpath, const struct call_set *calls)
{
    if (!fastpath || memcmp(calls, &fastpath->withheld, sizeof *calls) == 0)
        return;
    fastpath->withheld = *calls;
    MAP_FOR_EACH (entry, &fastpath->tracees->tasks) {
        struct tracee *task = entry->value;
        if (!task->held && task == LIST_FIRST(&task->space->tasks))
            bounds_narrow(fastpath, task);
    }
}

void fastpath_on_chroot(struct fastpath *fastpath, struct tracee *task)
{
    task->process->changed_root = true;
    if (fastpath)
        bounds_narrow(fastpath, task);
}

enum { FIXED_GUARDS = 2 };

bool bounds_have_room(const struct fast_space *space)
{
    return FIXED_GUARDS + space->areas.count + space->texts.count < MAX_GUARDED;
}

/* While the list changes, the stub takes all memory as guarded. */
void bounds_publish_guards(struct fast_space *space)
{
    if (!space->shared)
        return;
    struct address_range *guarded = space->shared->guarded;
    uint32_t count = 0;
    space->shared->guarded_count = UINT32_MAX;
    guarded[count++] = (struct address_range){STUB_BASE, STUB_END};
    guarded[count++] = range_of(space->arena->address, ARENA_SIZE);
    for (size_t i = 0; i < space->areas.count; i++)
        guarded[count++] = space->areas.items[i].range;
    for (size_t i = 0; i < space->texts.count; i++)
        guarded[count++] = guard_of(&space->texts.items[i]);
    space->shared->guarded_count = count;
}

/* The program's own file cannot be cut short while it runs. */
static struct address_range span_of_mapped_files(pid_t tid)
{
    struct address_range span = {UINT64_MAX, 0};
    struct buffer maps = {0};
    struct stat program;
    if (stat(proc_path(tid, "exe").text, &program) != 0 ||
        !procfs_read(proc_path(tid, "maps").text, &maps))
        span = (struct address_range){0, UINT64_MAX};
    char *cursor = buffer_string(&maps);
    for (struct proc_mapping mapping; procfs_next_mapping(&cursor, &mapping);)
        if (mapping.inode && (mapping.inode != program.st_ino || mapping.device != program.st_dev))
            span =
                (struct address_range){MIN(span.start, mapping.start), MAX(span.end, mapping.end)};
    buffer_free(&maps);
    return span;
}

void bounds_begin(struct fastpath *fastpath, struct tracee *task, const struct fast_space *parent)
{
    struct fast_space *space = task->space->fast;
    struct shared_space *shared = space->shared = block_take(space->arena, BLOCK_SPACE);
    if (!shared)
        return;
    memset(shared, 0, offsetof(struct shared_space, watched));
    /* Nothing is known of the mappings of a program that we did not see begin. */
    bool all_seen = !parent && fastpath->tracees->launched && task->space->users == 1;
    shared->fragile = (struct address_range){all_seen ? UINT64_MAX : 0, all_seen ? 0 : UINT64_MAX};
    if (all_seen && space->waited)
        shared->fragile = span_of_mapped_files(task->tid);
    if (parent && parent->shared) {
        uint32_t count = parent->shared->watched_count;
        shared->watched_count = count = count < MAX_WATCHED_RANGES ? count : MAX_WATCHED_RANGES;
        memcpy(shared->watched, parent->shared->watched, count * sizeof *shared->watched);
        shared->fragile = parent->shared->fragile;
    }
    bounds_publish_guards(space);
    bounds_publish_calls(fastpath, task);
}

static int compare_ranges(const void *left, const void *right)
{
    uint64_t a = ((const struct address_range *)left)->start,
             b = ((const struct address_range *)right)->start;
    return (a > b) - (a < b);
}

/* Joins the ranges that lie closest, with what is between them. That costs only some stops. */
static void shorten_watch_list(struct shared_space *shared)
{
    struct address_range ranges[MAX_WATCHED_RANGES];
    size_t count = shared->watched_count;
    if (count < MANY_WATCHED_RANGES)
        return;
    count = MIN(count, MAX_WATCHED_RANGES);
    memcpy(ranges, shared->watched, count * sizeof *ranges);
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (uint64_t gap = 0; count > MANY_WATCHED_RANGES / 2; gap = 4 * gap + 4095) {
        size_t last = 0;
        for (size_t i = 1; i < count; i++) {
            if (ranges[i].start <= ranges[last].end || ranges[i].start - ranges[last].end <= gap)
                ranges[last].end = MAX(ranges[last].end, ranges[i].end);
            else
                ranges[++last] = ranges[i];
        }
        count = last + 1;
    }
    shared->watched_count = MAX_WATCHED_RANGES + 1;
    memcpy(shared->watched, ranges, count * sizeof *ranges);
    shared->watched_count = (uint32_t)count;
}

void bounds_note_mapping(struct fastpath *fastpath, struct tracee *task, int64_t result)
{
    const struct event *call = &task->call.event;
    struct shared_space *shared = task->space->fast->shared;
    enum operation operation = syscall_row(call->call)->operation;
    if (!shared || result_is_error(result) ||
        (operation != OP_REMAP &&
         (operation != OP_MAP || event_value(call, ROLE_FLAGS, 0) & MAP_ANONYMOUS)))
        return;
    struct address_range range =
        range_of((uint64_t)result, call->args[operation == OP_MAP ? 1 : 2]);
    bool is_file = operation == OP_MAP ||
                   bounds_stop_watching(task->space->fast, range_of(call->args[0], call->args[1]));
    bool is_large = task->space->touches ||
                    is_large_mapping(range.end - range.start,
                                     operation == OP_MAP && call->args[3] & MAP_DENYWRITE);
    shorten_watch_list(shared);
    space_note_mapping(shared, range, fastpath->watches_mappings && is_file && is_large);
}

/* Returns whether any of the range was watched. */
bool bounds_stop_watching(struct fast_space *space, struct address_range range)
{
    struct shared_space *shared = space->shared;
    shorten_watch_list(shared);
    uint32_t count = shared->watched_count, kept = 0;
    struct address_range upper = {0};
    bool found = false;
    for (uint32_t i = 0; i < count && i < MAX_WATCHED_RANGES; i++) {
        struct address_range old = shared->watched[i];
        if (ranges_overlap(old, range)) {
            found = true;
            if (old.end > range.end)
                upper = (struct address_range){range.end, MAX(upper.end, old.end)};
            old.end = range.start;
        }
        if (old.start < old.end)
            shared->watched[kept++] = old;
    }
    if (upper.end && kept < MAX_WATCHED_RANGES)
        shared->watched[kept++] = upper;
    shared->watched_count = kept;
    return found;
}
