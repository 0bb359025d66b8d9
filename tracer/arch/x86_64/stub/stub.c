/* Making the program's call, and logging it. */
#include "tracer/arch/x86_64/stub/stub_call.h"

#include <linux/close_range.h>
#include <linux/mman.h>

void stub_main(struct stub_slot *slot);

static inline uint64_t stamp(void)
{
    return __builtin_ia32_rdtsc();
}

static inline bool is_enabled(const struct shared_space *space, uint64_t number)
{
    return space->enabled[number / 64] >> number % 64 & 1;
}

static bool follows_no_link(const struct stub_call *call)
{
    uint64_t flags = flags_of(call);
    return !(call->rule->flags & RULE_ALWAYS_NAMES) && !(flags & __O_TMPFILE) &&
           (flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL));
}

/* A watched mapping stops to be moved, so one that mremap makes here is anonymous or was small. */
static void note_mapping(const struct stub_call *call, bool maps)
{
    uint64_t start = (uint64_t)call->result, length = call->args[maps ? 1 : 2];
    space_note_mapping(call->space,
                       (struct address_range){start, (start + length + PAGE - 1) & -(uint64_t)PAGE},
                       maps && call->rule->flags & RULE_WATCHES &&
                           is_large_mapping(length, call->args[3] & MAP_DENYWRITE) &&
                           !is_watched(call, start, length));
}

/* `pair` is the copy of the two descriptors that it made, if it makes two. */
static bool follow_success(struct stub_call *call, bool is_one_name, const int *pair)
{
    const uint64_t *args = call->args;
    int fd = (int)call->result;
    int64_t size;
    switch (call->rule->operation) {
    case OP_OPEN:
    case OP_NEW_FD:
        return identify_descriptor(call, 0, fd, is_one_name && follows_no_link(call));
    case OP_NEW_FD_PAIR:
        return identify_descriptor(call, 0, pair[0], true) &&
               identify_descriptor(call, 1, pair[1], true);
    case OP_FCNTL:
        if ((uint32_t)args[1] != F_DUPFD && (uint32_t)args[1] != F_DUPFD_CLOEXEC)
            return true;
        __attribute__((fallthrough));
    case OP_DUP:
        set_gate(call, fd, 1);
        return true;
    case OP_CHDIR:
        if (call->rule->path[0] < 0)
            return true;
        size = may_use(call, HELPER_CWD)
                   ? own_call((uint64_t)piece_room(call), MAX_PATH_COPY, 0, 0, 0, __NR_getcwd)
                   : 0;
        if (size > 1)
            add_piece(call, PIECE_NAME, 0, (uint64_t)size - 1);
        return size > 1;
    default:
        return true;
    }
}

static inline bool uses_queue(const struct stub_call *call)
{
    return call->rule->operation == OP_QUEUE && stub_tables.follows_queues;
}

/* Only once their record is out may another task's leave them out. */
static inline void pass_completions(const struct stub_call *call)
{
    if (call->queue)
        __atomic_store_n(&call->queue->cq_cursor, call->cq_end, __ATOMIC_RELEASE);
}

/* Returns false if the tracer has to look for itself. */
static bool add_exit_pieces(struct stub_call *call, uint64_t number)
{
    const struct rule *rule = call->rule;
    int64_t result = call->result;
    bool is_one_name = false, copies = rule->operation == OP_COPY;
    if (uses_queue(call))
        return copy_completions(call, number);
    if (rule->data >= 0) {
        uint64_t size = rule->flags & RULE_DATA_OUT ? (uint64_t)(result > 0 ? result : 0)
                                                    : call->args[rule->data + 1];
        size = size < stub_tables.data_limit ? size : stub_tables.data_limit;
        if (!copy_bytes(call, rule->data, size,
                        result >= (int64_t)size && rule->flags & RULE_DATA_OUT))
            return false;
    }
    if (rule->path[0] < 0 && !rule->out_size && rule->operation <= OP_SEEK)
        return true;
    const int *pair = NULL;
    for (int side = 0; side < 2; side++) {
        /* utimensat succeeds without a look at its path if it has no time to set. */
        bool was_read =
            rule->operation != OP_SET_ATTRIBUTES && kernel_read_path(call->result, side);
        if (!copy_path(call, side, was_read, &is_one_name))
            return false;
        pair = side ? pair : (const int *)piece_room(call);
        if ((result >= 0 || copies) &&
            !copy_bytes(call, rule->out[side], rule->out_size, result >= copies))
            return false;
    }
    return result < 0 || !(rule->flags & RULE_MODELLED) || follow_success(call, is_one_name, pair);
}

/* A number is free as soon as the call starts, and another thread may be given it at once. */
static void shut_gates(const struct stub_call *call)
{
    const struct rule *rule = call->rule;
    if (rule->operation == OP_CLOSE)
        set_gate(call, descriptor(call, 0), 0);
    else if (rule->operation == OP_DUP)
        set_gate(call, descriptor(call, 1), 0);
    else if (rule->operation == OP_CLOSE_RANGE && !(call->args[2] & CLOSE_RANGE_CLOEXEC))
        for (uint32_t fd = (uint32_t)call->args[0]; fd <= (uint32_t)call->args[1] && fd < GATE_SIZE;
             fd++)
            if (call->gate[fd])
                call->gate[fd] = 0;
}

static bool changes_names(const struct rule *rule)
{
    enum operation operation = rule->operation;
    return rule->flags & RULE_MODELLED && rule->path[0] >= 0 &&
           (operation == OP_RENAME || operation == OP_LINK || operation == OP_UNLINK ||
            operation == OP_TRUNCATE);
}

static inline void *record_room(const struct stub_slot *slot, const struct shared_lane *lane,
                                uint64_t head)
{
    return in_arena(slot, lane->ring + (uint32_t)(head & (lane->ring_size - 1)), MAX_CALL_RECORDS);
}

static bool log_entry(struct stub_call *call, struct shared_lane *lane, uint64_t *head,
                      uint64_t number)
{
    *head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    if (*head - lane->tail + MAX_CALL_RECORDS > lane->ring_size)
        return false;
    struct entry_record *entry = record_room(call->slot, lane, *head);
    /* The tracer has read these lines since we last wrote them. */
    __asm__("prefetchw 256(%0); prefetchw 320(%0)" : : "r"(entry));
    entry->ip = *(const uint64_t *)(call->slot->site + SITE_RESUME);
    entry->stack = 0;
    call->next = (char *)(entry + 1);
    if ((call->rule->flags & RULE_STACK && !(entry->stack = find_stack(call, entry->ip))) ||
        (changes_names(call->rule) && !identify_paths(call)) ||
        (uses_queue(call) && !copy_submissions(call, number)))
        return false;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        entry->arguments[i] = call->args[i];
    shut_gates(call);
    uint32_t size = (uint32_t)(call->next - (char *)entry);
    __asm__ volatile("lfence"); /* The stamp must follow whatever led to this call. */
    entry->record = (struct record){size, (uint32_t)number, stamp()};
    atomic_store_explicit(&lane->head, *head += size, memory_order_release);
    pass_completions(call);
    return true;
}

static void log_exit(struct stub_call *call, struct stub_slot *slot, struct shared_lane *lane,
                     uint64_t head, uint64_t number)
{
    struct exit_record *exit = record_room(slot, lane, head);
    uint64_t now = exit->returned_at = stamp();
    exit->result = call->result;
    call->next = (char *)(exit + 1);
    /* A filter that has come meanwhile may forbid the call, and with it the way to the tracer. */
    bool whole = add_exit_pieces(call, number);
    if (!whole && is_enabled(call->space, number))
        ask_tracer(slot, number);
    uint32_t size = (uint32_t)(call->next - (char *)exit);
    exit->record = (struct record){size, EXIT_MARK, size > sizeof *exit ? stamp() : now};

    /* Either the tracer sees this record, or we see that it wants us to stop. */
    atomic_exchange(&lane->head, head + size);
    if (whole)
        pass_completions(call);
    if (lane->attention && is_enabled(call->space, number))
        ask_tracer(slot, number);
}

static inline uint64_t thread_pointer(void)
{
    uint64_t pointer;
    __asm__("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

void stub_main(struct stub_slot *slot)
{
    uint64_t number = slot->number_or_result, head = 0;
    struct shared_lane *lane = (struct shared_lane *)slot->settings.lane;
    slot->next = *(const uint64_t *)(slot->site + SITE_FALLBACK);
    if (number >= CALL_NUMBERS || !lane || lane->attention ||
        (!*(const volatile uint32_t *)STUB_LONE_SLOT &&
         slot->settings.thread_pointer != thread_pointer()))
        return;
    struct stub_call call = {.slot = slot,
                             .args = slot->arguments,
                             .rule = &stub_tables.rules[stub_tables.rule_of[number]],
                             .space = in_arena(slot, lane->space, sizeof(struct shared_space)),
                             .gate = in_arena(slot, lane->gate, GATE_SIZE)};
    bool logged = call.rule->flags & RULE_LOGGED;
    if (!stub_tables.rule_of[number] || !is_enabled(call.space, number) || !can_take(&call) ||
        (logged && !log_entry(&call, lane, &head, number)))
        return;
    call.result = program_call(slot);
    slot->next = *(const uint64_t *)(slot->site + SITE_RESUME);
    enum operation operation = call.rule->operation;
    if (call.result >= 0 &&
        (operation == OP_REMAP || (operation == OP_MAP && !(call.args[3] & MAP_ANONYMOUS))))
        note_mapping(&call, operation == OP_MAP);
    if (logged)
        log_exit(&call, slot, lane, head, number);
}
