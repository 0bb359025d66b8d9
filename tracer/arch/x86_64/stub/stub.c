/*
 * The code that runs in the tracee in place of a stop: it makes the program's call and logs it.
 *
 * Invariants:
 *  - It never waits. What is unusual before the call goes to the site's fallback, and stops there.
 *    What is unusual after it goes to ask_tracer().
 *  - It can be abandoned at any instruction, since the tracer finishes or withdraws the call.
 *  - It follows a pointer of the program's only if the kernel has just done so, and the memory
 *    cannot have gone since. Otherwise it has the kernel make the copy.
 */
#include <asm/errno.h>
#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/close_range.h>
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/stat.h>

#include "stctrace/event.h"
#include "tracer/arch/protocol.h"

enum { PAGE = 4096, MAX_HANDLE = 128, NEAR_STACK = 64 << 10, RED_ZONE = 128 };

int64_t program_call(struct stub_slot *slot);
int64_t own_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t number);
void ask_tracer(struct stub_slot *slot, uint64_t number);
void stub_main(struct stub_slot *slot);

/* The tracer fills them in. */
__attribute__((section(".rodata"))) const volatile struct stub_tables stub_tables;

struct stub_call {
    const struct stub_slot *slot;
    const uint64_t *args;
    const struct rule *rule;
    struct shared_space *space;
    volatile uint8_t *gate;
    char *next; /* Where the next piece goes. */
    int64_t result;
};

static inline uint64_t stamp(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whatever the offset, `size` bytes from the result are inside the arena. */
static inline void *in_arena(const struct stub_slot *slot, uint32_t offset, uint32_t size)
{
    return (void *)(slot->settings.arena + (offset <= ARENA_SIZE - size ? offset : 0));
}

static inline bool is_enabled(const struct shared_space *space, uint64_t number)
{
    return space->enabled[number / 64] >> number % 64 & 1;
}

static inline bool may_use(const struct stub_call *call, enum helper helper)
{
    return call->space->helpers >> helper & 1;
}

static inline uint64_t argument(const struct stub_call *call, int slot, uint64_t otherwise)
{
    return slot < 0 ? otherwise : call->args[slot];
}

static inline int descriptor(const struct stub_call *call, int side)
{
    return (int)argument(call, call->rule->fd[side], (uint64_t)AT_FDCWD);
}

static inline uint64_t flags_of(const struct stub_call *call)
{
    return argument(call, call->rule->flags_slot, 0);
}

static inline bool is_known(const struct stub_call *call, int fd)
{
    return fd < 0 || (fd < GATE_SIZE && call->gate[fd]);
}

static inline void set_gate(const struct stub_call *call, int64_t fd, uint8_t open)
{
    if ((uint64_t)fd < GATE_SIZE)
        call->gate[fd] = open;
}

static bool overlaps(const struct address_range *ranges, uint32_t count, uint64_t start,
                     uint64_t length)
{
    uint64_t end = start + length + PAGE - 1 < start
                       ? UINT64_MAX
                       : (start + length + PAGE - 1) & -(uint64_t)PAGE;
    for (uint32_t i = 0; i < count; i++)
        if (start < ranges[i].end && ranges[i].start < end)
            return true;
    return false;
}

static bool is_guarded(const struct stub_call *call, uint64_t start, uint64_t length)
{
    uint32_t count = call->space->guarded_count;
    return count > MAX_GUARDED || overlaps(call->space->guarded, count, start, length);
}

static bool is_watched(const struct stub_call *call, uint64_t start, uint64_t length)
{
    uint32_t count = call->space->watched_count;
    return count > MAX_WATCHED_RANGES || overlaps(call->space->watched, count, start, length);
}

static bool can_take_request(const struct stub_call *call)
{
    uint32_t request = (uint32_t)call->args[1];
    return request == REQUEST_FIOCLEX || request == REQUEST_FIONCLEX ||
           (request == REQUEST_FICLONE && is_known(call, (int)call->args[2]));
}

/* A descriptor that the tracer has not described has to stop, so that it can. */
static bool can_take(const struct stub_call *call)
{
    const struct rule *rule = call->rule;
    const uint64_t *args = call->args;
    bool second_matters = true;
    if (rule->data >= 0 && args[rule->data + 1] > MAX_DATA_COPY &&
        stub_tables.data_limit > MAX_DATA_COPY)
        return false;
    switch (rule->operation) {
    case OP_NONE: /* mprotect */
        return !(args[2] & PROT_WRITE) ? rule->flags & RULE_LOGGED
                                       : !is_guarded(call, args[0], args[1]);
    case OP_MAP:
        if ((args[0] && is_guarded(call, args[0], args[1])) ||
            (rule->flags & RULE_CODE_STOPS && args[2] & PROT_EXEC))
            return false;
        if (args[3] & MAP_ANONYMOUS)
            return true;
        break;
    case OP_REMAP:
        if (args[3] & MREMAP_FIXED && is_guarded(call, args[4], args[2]))
            return false;
        __attribute__((fallthrough));
    case OP_UNMAP:
        return !is_guarded(call, args[0], args[1]) && !is_watched(call, args[0], args[1]);
    case OP_FCNTL:
        if (rule->flags & RULE_FLAG_COMMANDS && (uint32_t)args[1] > F_SETFL &&
            (uint32_t)args[1] != F_DUPFD_CLOEXEC)
            return false;
        break;
    case OP_IOCTL:
        if (!can_take_request(call))
            return false;
        break;
    case OP_CLOSE_RANGE:
        return !(args[2] & CLOSE_RANGE_UNSHARE);
    case OP_DUP:
        second_matters = rule->flags & RULE_ALWAYS_NAMES;
        break;
    default:
        break;
    }
    return !(rule->flags & RULE_MODELLED) ||
           (is_known(call, descriptor(call, 0)) &&
            (!second_matters || is_known(call, descriptor(call, 1))));
}

/* Each word that is read lies in a frame that the words before it have shown to be there. */
static uint32_t find_stack(const struct stub_call *call, uint64_t word)
{
    const struct stub_slot *slot = call->slot;
    if (!call->space->stacks)
        return 0;
    const struct stack_node *nodes = in_arena(slot, call->space->stacks, LARGE_RING);
    for (uint32_t parent = 1, steps = 0; steps < STACK_NODES;) {
        uint32_t i = stack_node_home(parent, word);
        for (; nodes[i].parent != parent || nodes[i].word != word; i = (i + 1) % STACK_NODES)
            if (!nodes[i].parent || ++steps == STACK_NODES)
                return 0;
        if (nodes[i].stack)
            return nodes[i].stack;
        uint64_t next = nodes[i].next;
        word = next & NEXT_IS_IN_REGISTER
                   ? slot->frame_pointer
                   : *(const uint64_t *)(slot->stack_pointer + (next & ~UINT64_C(7)));
        word -= next & NEXT_IS_FRAME_POINTER ? slot->stack_pointer : 0;
        parent = i + 2;
        steps++;
    }
    return 0;
}

static inline char *piece_room(const struct stub_call *call)
{
    return call->next + sizeof(struct piece);
}

static inline void add_piece(struct stub_call *call, enum piece_kind kind, int index, uint64_t size)
{
    struct piece *piece = (struct piece *)call->next;
    piece->kind = (uint16_t)kind;
    piece->index = (uint16_t)index;
    piece->size = (uint32_t)size;
    call->next += sizeof *piece + ((size + 7) & ~UINT64_C(7));
}

static bool is_within_guard(const struct shared_space *space, uint64_t address, uint64_t size)
{
    for (uint32_t i = 0, count = space->guarded_count; i < count && count <= MAX_GUARDED; i++)
        if (address >= space->guarded[i].start && address + size <= space->guarded[i].end)
            return true;
    return false;
}

/* The live part of a task's own stack stays, whatever other threads unmap. So do libc's constants.
 */
static inline bool cannot_vanish(const struct stub_call *call, uint64_t address, uint64_t size)
{
    const struct address_range *fragile = &call->space->fragile;
    return address - (call->slot->stack_pointer - RED_ZONE) < NEAR_STACK ||
           address >= fragile->end || address + size <= fragile->start ||
           is_within_guard(call->space, address, size);
}

/* As many bytes from the start as can be read, or -1 if the kernel will not say. */
static int64_t copy_by_kernel(const struct stub_call *call, uint64_t address, uint64_t size)
{
    if (!may_use(call, HELPER_COPY))
        return -1;
    uint64_t local[] = {(uint64_t)piece_room(call), size}, remote[] = {address, size};
    uint64_t self = (uint64_t)own_call(0, 0, 0, 0, 0, __NR_gettid);
    int64_t copied = own_call(self, (uint64_t)local, 1, (uint64_t)remote, 1, __NR_process_vm_readv);
    return copied == -EFAULT ? 0 : copied < 0 ? -1 : copied;
}

static bool copy_bytes(struct stub_call *call, int slot, uint64_t size, bool kernel_used_them)
{
    uint64_t address = argument(call, slot, 0);
    if (!address || !size)
        return true;
    if (kernel_used_them && cannot_vanish(call, address, size)) {
        char *to = piece_room(call);
        uint64_t done = 0;
        for (; done + 8 <= size; done += 8)
            __builtin_memcpy(to + done, (const char *)address + done, 8);
        for (; done < size; done++)
            to[done] = ((const volatile char *)address)[done];
    } else if (copy_by_kernel(call, address, size) != (int64_t)size) {
        return false;
    }
    add_piece(call, PIECE_MEMORY, slot, size);
    return true;
}

/* These errors come only after the kernel has read the first path. */
static bool kernel_read_path(int64_t result, int side)
{
    return result >= 0 ||
           (!side && (result == -ENOENT || result == -ENOTDIR || result == -EEXIST ||
                      result == -EISDIR || result == -ELOOP || result == -ENOTEMPTY));
}

/* `*is_one_name` says whether it is an entry of its directory, with no other on the way. */
static bool copy_path(struct stub_call *call, int side, bool kernel_read_it, bool *is_one_name)
{
    int slot = call->rule->path[side];
    uint64_t address = argument(call, slot, 0);
    if (!address)
        return true;
    char *to = piece_room(call);
    const volatile char *from = (const volatile char *)address;
    int64_t available = MAX_PATH_COPY;
    if (!kernel_read_it || !cannot_vanish(call, address, MAX_PATH_COPY)) {
        available = copy_by_kernel(call, address, MAX_PATH_COPY);
        from = to;
    }
    *is_one_name = true;
    for (int64_t i = 0; i < available; i++) {
        char byte = from[i];
        to[i] = byte;
        *is_one_name &= byte != '/';
        if (!byte) {
            *is_one_name &= !(i == 2 && to[0] == '.' && to[1] == '.');
            add_piece(call, PIECE_MEMORY, slot, (uint64_t)i + 1);
            return true;
        }
    }
    return false;
}

/* Leaves the answer where the next piece would go. It never waits for a file server. */
static int64_t look_up(const struct stub_call *call, int fd, uint64_t path, uint64_t flags)
{
    return own_call((uint64_t)fd, path,
                    flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW,
                    STATX_BASIC_STATS | STATX_BTIME, (uint64_t)piece_room(call), __NR_statx);
}

/* Keeps that answer. A handle differs when an inode is reused: it is worth having, but not a stop.
 */
static void add_identity(struct stub_call *call, int index, int fd, uint64_t path, uint64_t flags)
{
    const struct statx *status = (const struct statx *)piece_room(call);
    add_piece(call, PIECE_STATX, index, USED_STATX_SIZE);
    if (!may_use(call, HELPER_HANDLE) ||
        !(S_ISREG(status->stx_mode) || S_ISDIR(status->stx_mode)) ||
        (status->stx_mask & STATX_BTIME && status->stx_btime.tv_sec < stub_tables.settled_before))
        return;
    uint32_t *handle = (uint32_t *)piece_room(call), mount;
    handle[0] = MAX_HANDLE;
    if (own_call((uint64_t)fd, path, (uint64_t)handle, (uint64_t)&mount,
                 flags | stub_tables.handle_flags, __NR_name_to_handle_at) == 0)
        add_piece(call, PIECE_HANDLE, index, 8 + (handle[0] < MAX_HANDLE ? handle[0] : MAX_HANDLE));
}

static bool found_link(const struct stub_call *call)
{
    return S_ISLNK(((const struct statx *)piece_room(call))->stx_mode);
}

/* The model can work out where a path leads only if no symbolic link is on the way. */
static bool has_plain_folders(struct stub_call *call, int side, bool kernel_read_it)
{
    char *start = call->next, *path = piece_room(call);
    bool is_one_name, plain = copy_path(call, side, kernel_read_it, &is_one_name);
    for (char *at = path + 1; plain && at < call->next && *at; at++) {
        if (*at != '/')
            continue;
        *at = '\0';
        plain = look_up(call, descriptor(call, side), (uint64_t)path, 0) != 0 || !found_link(call);
        *at = '/';
    }
    call->next = start;
    return plain;
}

/* Once the call has run, the path no longer leads to the file that it acted on. */
static bool identify_paths(struct stub_call *call)
{
    if (!may_use(call, HELPER_STATX) || !may_use(call, HELPER_PATHS))
        return false;
    for (int side = 0; side < 2 && call->rule->path[side] >= 0; side++) {
        uint64_t path = call->args[call->rule->path[side]];
        if (call->rule->operation == OP_LINK && !side && flags_of(call))
            return false; /* It may go through /proc, or be no path at all. */
        int64_t looked = look_up(call, descriptor(call, side), path, 0);
        if (looked == 0) {
            if (call->rule->operation == OP_TRUNCATE && found_link(call))
                return false;
            add_identity(call, side, descriptor(call, side), path, 0);
        }
        if (!has_plain_folders(call, side, kernel_read_path(looked, 0)))
            return false;
    }
    return true;
}

static bool add_kernels_name(struct stub_call *call, int fd)
{
    static const char folder[] = "/proc/thread-self/fd/";
    char link[sizeof folder + 10], *start = link + sizeof link;
    *--start = '\0';
    do
        *--start = (char)('0' + fd % 10);
    while (fd /= 10);
    for (size_t i = sizeof folder - 1; i-- > 0;)
        *--start = ((const volatile char *)folder)[i];
    int64_t size = may_use(call, HELPER_NAME)
                       ? own_call((uint64_t)start, (uint64_t)piece_room(call), MAX_PATH_COPY, 0, 0,
                                  __NR_readlink)
                       : 0;
    if (size <= 0 || size == MAX_PATH_COPY)
        return false;
    add_piece(call, PIECE_NAME, 0, (uint64_t)size);
    return true;
}

/* A pipe or a socket is named after its inode. Asking for a name costs more than an open. */
static bool identify_descriptor(struct stub_call *call, int index, int fd, bool name_is_derived)
{
    const void *status = piece_room(call);
    uint32_t mode;
    if (may_use(call, HELPER_STATX) && look_up(call, fd, (uint64_t) "", AT_EMPTY_PATH) == 0) {
        mode = ((const struct statx *)status)->stx_mode;
        add_identity(call, index, fd, (uint64_t) "", AT_EMPTY_PATH);
    } else if (may_use(call, HELPER_FSTAT) &&
               own_call((uint64_t)fd, (uint64_t)status, 0, 0, 0, __NR_fstat) == 0) {
        mode = ((const struct stat *)status)->st_mode;
        add_piece(call, PIECE_STAT, index, sizeof(struct stat));
    } else {
        return false;
    }
    if (call->rule->operation != OP_OPEN)
        name_is_derived = S_ISFIFO(mode) || S_ISSOCK(mode);
    if (!name_is_derived && !add_kernels_name(call, fd))
        return false;
    set_gate(call, fd, 1);
    return true;
}

static bool follows_no_link(const struct stub_call *call)
{
    uint64_t flags = flags_of(call);
    return !(call->rule->flags & RULE_ALWAYS_NAMES) && !(flags & __O_TMPFILE) &&
           (flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL));
}

static void note_mapping(const struct stub_call *call, uint64_t length)
{
    uint64_t start = (uint64_t)call->result;
    space_note_mapping(call->space,
                       (struct address_range){start, (start + length + PAGE - 1) & -(uint64_t)PAGE},
                       call->rule->flags & RULE_WATCHES && length >= stub_tables.smallest_watched &&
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

/* Returns false if the tracer has to look for itself. */
static bool add_exit_pieces(struct stub_call *call)
{
    const struct rule *rule = call->rule;
    int64_t result = call->result;
    bool is_one_name = false, copies = rule->operation == OP_COPY;
    if (rule->data >= 0) {
        uint64_t size = rule->flags & RULE_DATA_OUT ? (uint64_t)(result > 0 ? result : 0)
                                                    : call->args[rule->data + 1];
        size = size < stub_tables.data_limit ? size : stub_tables.data_limit;
        if (!copy_bytes(call, rule->data, size,
                        result >= (int64_t)size && rule->flags & RULE_DATA_OUT))
            return false;
    }
    const int *pair = NULL;
    for (int side = 0; side < 2; side++) {
        if (!copy_path(call, side, kernel_read_path(call->result, side), &is_one_name))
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
        (changes_names(call->rule) && !identify_paths(call)))
        return false;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        entry->arguments[i] = call->args[i];
    shut_gates(call);
    uint32_t size = (uint32_t)(call->next - (char *)entry);
    __asm__ volatile("lfence"); /* The stamp must follow whatever led to this call. */
    entry->record = (struct record){size, (uint32_t)number, stamp()};
    atomic_store_explicit(&lane->head, *head += size, memory_order_release);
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
    if (!add_exit_pieces(call) && is_enabled(call->space, number))
        ask_tracer(slot, number);
    uint32_t size = (uint32_t)(call->next - (char *)exit);
    exit->record = (struct record){size, EXIT_MARK, size > sizeof *exit ? stamp() : now};

    /* Either the tracer sees this record, or we see that it wants us to stop. */
    atomic_exchange(&lane->head, head + size);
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
    struct stub_call call = {
        .slot = slot,
        .args = slot->arguments,
        .rule = (const struct rule *)&stub_tables.rules[stub_tables.rule_of[number]],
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
        note_mapping(&call, call.args[operation == OP_MAP ? 1 : 2]);
    if (logged)
        log_exit(&call, slot, lane, head, number);
}
