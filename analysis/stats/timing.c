#include "analysis/stats/timing.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "analysis/model/model.h"

/* A stopped call on a pipe or the like that took less than this did not wait for the other end. */
enum { SHORTEST_WAIT = 30000 };

enum patience {
    NEVER_WAITS, /* Any stall is the machine's doing. */
    MAY_WAIT,
    WAITS, /* That is what it is for, so its duration stands. */
};

struct expectation {
    uint64_t time;
    enum patience patience;
    enum time_use use;
};

static bool is_on_storage(const struct open_file *open)
{
    const struct file *file = file_of(open);
    return file_is_storage(file) || file->type == FILE_DIRECTORY || file->type == FILE_SYMLINK;
}

/* What has no other end to wait for: /proc, shared memory, /dev/zero and their like. */
static bool is_always_ready(const struct file *file)
{
    enum { MEMORY_DEVICES = 1 };
    return file_has_offsets(file) ||
           (file->type == FILE_DEVICE && major(file->identity.rdev) == MEMORY_DEVICES);
}

static struct expectation expect_transfer(const struct effect *effect, bool *shared)
{
    struct expectation expected = {MODEL_TRANSFER, MAY_WAIT, TIME_ELSEWHERE};
    bool in_call = false, elsewhere = false, synchronous = false;
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        uint64_t length = access->cloned ? 0 : access->length;
        if (access->origin != ORIGIN_CALL)
            continue;
        in_call = true;
        expected.time =
            add_capped(expected.time, access->write ? length / MODEL_BYTES_WRITTEN_PER_NS
                                                    : length / MODEL_BYTES_READ_PER_NS);
        if (file_is_storage(access->file))
            expected.use = TIME_IN_FILES;
        elsewhere |= !is_always_ready(access->file);
        if (access->write && access->synchronous) {
            expected.time = add_capped(expected.time, MODEL_SYNC);
            synchronous = true;
        }
    }
    if (synchronous && expected.use == TIME_IN_FILES && !elsewhere)
        return (struct expectation){expected.time, WAITS, TIME_IN_SYNCS};
    *shared = elsewhere && expected.use == TIME_IN_FILES;
    if (elsewhere || !in_call)
        expected.patience = WAITS;
    return expected;
}

static struct expectation expect(const struct event *event, const struct effect *effect)
{
    const struct open_file *open = effect->made[0] ? effect->made[0] : effect->open[0];
    enum time_use use = !open || is_on_storage(open) ? TIME_IN_FILES : TIME_ELSEWHERE;
    enum time_use use_of_descriptor = open ? use : TIME_ELSEWHERE;
    switch (syscall_row(event->call)->operation) {
    case OP_SEEK:
        return (struct expectation){MODEL_TRIVIAL_CALL, NEVER_WAITS, use_of_descriptor};
    case OP_CLOSE:
        return (struct expectation){MODEL_TRIVIAL_CALL, MAY_WAIT, use_of_descriptor};
    case OP_FCNTL: {
        int64_t command = event_value(event, ROLE_COMMAND, 0);
        bool locks = command == F_SETLKW || command == F_OFD_SETLKW;
        return (struct expectation){MODEL_TRIVIAL_CALL, locks ? WAITS : NEVER_WAITS, 0};
    }
    case OP_DUP:
    case OP_NEW_FD:
    case OP_NEW_FD_PAIR:
    case OP_IOCTL:
        return (struct expectation){MODEL_TRANSFER, NEVER_WAITS, TIME_ELSEWHERE};
    case OP_MAP:
    case OP_UNMAP:
    case OP_REMAP:
        return (struct expectation){MODEL_LOOKUP, MAY_WAIT, TIME_ELSEWHERE};
    case OP_OPEN:
    case OP_STAT:
    case OP_LOOKUP:
    case OP_CHDIR: /* Opening a FIFO waits for its other end. */
        return (struct expectation){
            MODEL_LOOKUP, effect->made[0] && file_of(open)->type == FILE_PIPE ? WAITS : MAY_WAIT,
            use};
    case OP_LIST:
    case OP_TRUNCATE:
    case OP_ALLOCATE:
    case OP_RENAME:
    case OP_LINK:
    case OP_SYMLINK:
    case OP_UNLINK:
    case OP_MAKE_NODE:
    case OP_SET_ATTRIBUTES:
        return (struct expectation){MODEL_CHANGE, MAY_WAIT, use};
    case OP_SYNC:
    case OP_SYNC_MAP:
        return (struct expectation){MODEL_SYNC, WAITS, TIME_IN_SYNCS};
    case OP_QUEUE:
        return (struct expectation){MODEL_TRANSFER, WAITS,
                                    effect->awaits_storage ? TIME_IN_FILES : TIME_ELSEWHERE};
    case OP_EXEC:
        return (struct expectation){MODEL_CHANGE, event_succeeded(event) ? WAITS : MAY_WAIT, 0};
    default:
        return (struct expectation){MODEL_TRANSFER, WAITS, TIME_ELSEWHERE};
    }
}

struct call_time time_of_any_call(const struct event *event, const struct effect *effect)
{
    struct call_time time = {0};
    struct expectation expected =
        effect->access_count ? expect_transfer(effect, &time.shared) : expect(event, effect);
    time.use = expected.use;
    if (!(event->flags & KNOWN_DURATION) || event->duration < 0) {
        time.timing.modelled = expected.time;
        return time;
    }
    uint64_t duration = (uint64_t)event->duration;
    if (event->flags & CALL_METERED) {
        const struct call_meters *meters = event_meters(event);
        uint64_t queued = meters ? meters->run_queue_time : 0, own = less(duration, queued);
        time.timing =
            (struct timing){.total = own,
                            .modelled = own,
                            .slept = meters ? MIN(less(meters->time_off_cpu, queued), own) : 0};
        return time;
    }
    bool stopped = !(event->flags & CALL_UNSTOPPED);
    bool stalled = less(duration, STALL_MARGIN) / STALL_FACTOR > expected.time;
    time.timing = (struct timing){.total = duration, .stopped_calls = stopped};
    if (expected.use == TIME_IN_SYNCS) {
        time.timing.syncing = duration;
        return time;
    }
    time.timing.modelled = duration;
    if (expected.patience == WAITS ? stopped && duration < SHORTEST_WAIT : stopped || stalled)
        time.timing.modelled = MIN(expected.time, duration);
    if (stalled && expected.patience == MAY_WAIT)
        time.timing.stalls = duration - expected.time;
    return time;
}

uint64_t timing_measured(struct timing timing, uint64_t bias)
{
    uint64_t excess;
    return __builtin_mul_overflow(timing.stopped_calls, bias, &excess) ? 0
                                                                       : less(timing.total, excess);
}

bool timing_is_modelled(struct timing timing, const struct time_rule *rule)
{
    return rule->trust == CLOCK_BUSY ||
           (rule->trust == CLOCK_CALM && timing_measured(timing, rule->bias) < timing.total / 2);
}

uint64_t timing_net(struct timing timing, const struct time_rule *rule)
{
    if (!timing_is_modelled(timing, rule))
        return timing_measured(timing, rule->bias);
    return add_capped(timing.modelled, add_capped(share_of(timing.stalls, rule->stall_share),
                                                  share_of(timing.syncing, rule->sync_share)));
}
