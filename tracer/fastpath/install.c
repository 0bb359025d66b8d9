/* Mapping the stub, its arena and room for trampolines into an address space, and unmapping them.
 */
#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"
#include "tracer/proc/mappings.h"
#include "tracer/tracee/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* Near enough for a 32-bit jump, and far from where the kernel puts the program's next mappings. */
#define IDEAL_DISTANCE (UINT64_C(1280) << 20)
#define REACH (UINT64_C(1536) << 20)
#define STACK_ROOM (UINT64_C(128) << 20)

enum {
    AREA_SIZE = 0x10000,
    CODE_PROTECTION = PROT_READ | PROT_EXEC, /* The tracer writes there through /proc. */
    CODE_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
};

#define SETUP_CALL(name, ...)                                                                      \
    ((struct setup_call){(uint64_t)syscall_number(native_abis[0].abi, CALL_##name), {__VA_ARGS__}})

struct setup_call install_first_call(void)
{
    return SETUP_CALL(mmap, STUB_BASE, STUB_END - STUB_BASE, CODE_PROTECTION, CODE_FLAGS,
                      UINT64_MAX);
}

void install_describe_setup(struct stub_tables *tables)
{
    enum { PRIVATE_SIZE = STUB_END - STUB_INDEX };
    struct setup_call *setup = tables->setup;
    uint64_t name = stub_labels()->tables + offsetof(struct stub_tables, arena_name);
    memcpy(tables->arena_name, ARENA_NAME, sizeof ARENA_NAME);
    setup[SETUP_UNPROTECT] = SETUP_CALL(mprotect, STUB_INDEX, PRIVATE_SIZE, PROT_READ | PROT_WRITE);
    setup[SETUP_WIPE_ON_FORK] = SETUP_CALL(madvise, STUB_INDEX, PRIVATE_SIZE, MADV_WIPEONFORK);
    setup[SETUP_CREATE_ARENA] = SETUP_CALL(memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    setup[SETUP_MAP_ARENA] =
        SETUP_CALL(mmap, 0, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE);
    setup[SETUP_SPARE_CORE] = SETUP_CALL(madvise, 0, ARENA_SIZE, MADV_DONTDUMP);
    setup[SETUP_MAP_TRAMPOLINES] =
        SETUP_CALL(mmap, STUB_BASE, AREA_SIZE, CODE_PROTECTION, CODE_FLAGS, UINT64_MAX);
    setup[SETUP_COUNT] = setup[SETUP_MAP_TRAMPOLINES];
}

static uint64_t ideal_area(uint64_t near)
{
    return near > IDEAL_DISTANCE ? (near - IDEAL_DISTANCE) & -(uint64_t)AREA_SIZE : 0;
}

/*
 * Large reservations can fill all that is below a library, so there the room above will do too.
 * Not so for the executable, the lowest file of all: its heap grows into that.
 */
static uint64_t find_gap(pid_t tid, uint64_t near)
{
    uint64_t ideal = ideal_area(near), free_from = STUB_END, found = 0, executable = 0;
    struct buffer maps = {0};
    struct proc_mapping next;
    procfs_read(proc_path(tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; !found && procfs_next_mapping(&cursor, &next);) {
        uint64_t start = ideal > free_from ? ideal : free_from;
        uint64_t wanted = strcmp(next.name, "[stack]") == 0 ? STACK_ROOM : AREA_SIZE;
        if (start + wanted <= next.start && start < near + REACH - AREA_SIZE)
            found = start;
        executable = executable || !proc_mapping_is_file(&next) ? executable : next.inode;
        if (next.start <= near && near < next.end && next.inode == executable)
            break;
        free_from = next.end > free_from ? next.end : free_from;
    }
    buffer_free(&maps);
    return found;
}

static bool map_code(struct remote *remote, uint64_t address, uint64_t size)
{
    return REMOTE_CALL(remote, mmap, address, size, CODE_PROTECTION, CODE_FLAGS, UINT64_MAX) ==
           (int64_t)address;
}

static void add_area(struct fast_space *space, uint64_t start, uint64_t size)
{
    ARRAY_PUSH(space->areas, (struct trampoline_area){{start, start + size}, start});
}

uint64_t install_trampoline_room(struct tracee *task, struct remote *remote, uint64_t near)
{
    struct fast_space *space = task->space->fast;
    for (size_t i = 0; i < space->areas.count; i++) {
        struct trampoline_area *area = &space->areas.items[i];
        uint64_t distance = near > area->next ? near - area->next : area->next - near;
        if (distance < REACH && area->next + TRAMPOLINE_SIZE <= area->range.end)
            return (area->next += TRAMPOLINE_SIZE) - TRAMPOLINE_SIZE;
    }
    if (!remote || task->process->forbids_setup || !bounds_have_room(space))
        return 0;
    uint64_t start = find_gap(task->tid, near);
    if (!start || !map_code(remote, start, AREA_SIZE))
        return 0;
    add_area(space, start, AREA_SIZE);
    bounds_publish_guards(space);
    return install_trampoline_room(task, NULL, near);
}

static bool is_unlimited(pid_t tid, unsigned resource)
{
    struct rlimit limit;
    return prlimit(tid, resource, NULL, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/*
 * Our memory would count against these allowances, and each arena against our own address space
 * too. A process that we saw begin has locked none.
 */
static bool is_fit(const struct fastpath *fastpath, const struct tracee *task)
{
    return !task->process->forbids_setup && !task->process->filter_hidden &&
           is_unlimited(task->tid, RLIMIT_AS) && is_unlimited(task->tid, RLIMIT_DATA) &&
           is_unlimited(0, RLIMIT_AS) &&
           (fastpath->tracees->launched || !proc_status(task->tid, "VmLck", 10));
}

static bool write_image(const struct fastpath *fastpath, struct tracee *task, uint64_t area)
{
    uint8_t image[STUB_TRAMPOLINES - STUB_BASE];
    size_t size = (uintptr_t)stub_image_end - (uintptr_t)stub_image;
    struct stub_tables tables = fastpath->tables;
    if (area) {
        tables.setup[SETUP_MAP_TRAMPOLINES].arguments[0] = area;
        tables.setup[SETUP_MAP_ARENA].arguments[0] = area > 2 * REACH ? area - ARENA_SIZE : 0;
    } else {
        tables.setup[SETUP_MAP_TRAMPOLINES] = tables.setup[SETUP_UNPROTECT];
    }
    memcpy(image, stub_image, size);
    memcpy(image + (stub_labels()->tables - STUB_BASE), &tables, sizeof tables);
    return memory_write(task, STUB_BASE, image, size);
}

/* The task closes the arena's descriptor and makes its call through the stub, with no more stops.
 */
static bool leave_through_stub(struct remote *remote, int fd)
{
    struct tracee *task = remote->task;
    const struct placed_site *site = patch_of_call(task);
    union slot_image image = {0};
    struct registers registers;
    if (!site || !task->lane || task->space->users > 1)
        return false;
    image.slot.settings = lane_settings(task->lane);
    stub_leave_setup(&remote->saved, task->lane->slot, fd, site->trampoline + MOVED_ROOM, &image,
                     &registers);
    if (!memory_write_data(task, task->lane->slot, &image, sizeof image))
        return false;
    remote_end_with(remote, &registers);
    return true;
}

static void unmap(struct remote *remote, struct address_range range)
{
    REMOTE_CALL(remote, munmap, range.start, range.end - range.start);
}

static void unmap_all(struct remote *remote, uint64_t arena)
{
    struct fast_space *space = remote->task->space->fast;
    if (arena)
        unmap(remote, range_of(arena, ARENA_SIZE));
    for (; space->areas.count > 0; space->areas.count--)
        unmap(remote, space->areas.items[space->areas.count - 1].range);
    unmap(remote, (struct address_range){STUB_BASE, STUB_END});
}

void install_remove(struct remote *remote)
{
    unmap_all(remote, remote->task->space->fast->arena->address);
}

/* Until the descriptor is closed, another thread could see it or be given another number for it. */
enum remote_outcome install_stub(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    bool fit = is_fit(fastpath, task);
    if (fit && !is_alone(task) && !(is_worth_a_try(space, 0) && take_sole_use(fastpath, task)))
        return REMOTE_UNTOUCHED;
    space->state = SPACE_UNFIT;
    struct remote remote;
    remote_begin(&remote, fastpath->tracees, task);
    if (!fit || !map_code(&remote, STUB_BASE, STUB_END - STUB_BASE))
        return remote_end(&remote);

    uint64_t near = task->call.event.ip;
    uint64_t area = near < REACH                  ? 0
                    : fastpath->tracees->launched ? ideal_area(near)
                                                  : find_gap(task->tid, near);
    struct registers registers;
    struct setup_outcome done = {0};
    if (write_image(fastpath, task, area) && remote_start(&remote, stub_labels()->setup)) {
        patch_prepare(fastpath, task);
        if (remote_await(&remote, &registers))
            done = stub_setup_outcome(&registers);
    }
    add_area(space, STUB_TRAMPOLINES, STUB_INDEX - STUB_TRAMPOLINES);
    if (area && done.calls_done > SETUP_MAP_TRAMPOLINES)
        add_area(space, area, AREA_SIZE);
    if (done.calls_done >= SETUP_MAP_TRAMPOLINES)
        space->arena = shared_arena_open(task->tid, done.fd, done.arena);

    if (space->arena) {
        space->state = SPACE_READY;
        bounds_begin(fastpath, task, NULL);
        patch_call_site(fastpath, task, NULL);
        lane_provide(fastpath, task, registers_thread_pointer(&registers));
        if (leave_through_stub(&remote, done.fd))
            return REMOTE_REWOUND;
    }
    if (done.calls_done > SETUP_CREATE_ARENA)
        REMOTE_CALL(&remote, close, (uint64_t)done.fd);
    if (!space->arena)
        unmap_all(&remote, done.calls_done > SETUP_MAP_ARENA ? done.arena : 0);
    return remote_end(&remote);
}
