/* Writing a site's patch into a running program, and taking it out again. */
#include <sys/mman.h>

#include "tracer/abi/disassembly.h"
#include "tracer/arch/numbers.h"
#include "tracer/fastpath/state.h"
#include "tracer/live/emit.h"
#include "tracer/live/memory.h"
#include "tracer/live/stop.h"
#include "tracer/probe/probes.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/procfs.h"

struct site *site_by_trampoline(const struct fast_space *space, uint64_t address)
{
    for (size_t i = 0; i < space->sites.count; i++)
        if (address - space->sites.items[i].trampoline < TRAMPOLINE_SIZE)
            return &space->sites.items[i];
    return NULL;
}

/* Generated code gets copied and rewritten, also through a second mapping of a nameless file. */
static bool is_program_text(const struct proc_mapping *mapping)
{
    return mapping->protection == (PROT_READ | PROT_EXEC) && !mapping->shared &&
           mapping->name[0] == '/' && strncmp(mapping->name, "/memfd:", 7) != 0 &&
           strncmp(mapping->name, "/dev/", 5) != 0 && !mapping->deleted;
}

static bool find_text(pid_t tid, uint64_t call, uint64_t *start, uint64_t *end)
{
    struct buffer maps = {0};
    struct proc_mapping mapping;
    bool found = false;
    procfs_read(proc_path(tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; !found && procfs_next_mapping(&cursor, &mapping);)
        found = mapping.start <= call && call < mapping.end;
    if (found) {
        *start = call - mapping.start > CODE_BEFORE ? call - CODE_BEFORE : mapping.start;
        *end = mapping.end - call > CODE_AFTER ? call + CODE_AFTER : mapping.end;
        found = is_program_text(&mapping);
    }
    buffer_free(&maps);
    return found;
}

static void show_original(const struct code_change *change, uint8_t *bytes, uint64_t start,
                          uint64_t end)
{
    for (uint64_t i = 0; i < change->size; i++)
        if (change->address + i >= start && change->address + i < end)
            bytes[change->address + i - start] = change->original[i];
}

bool patch_plan(struct tracer *tracer, struct task *task, uint64_t call, struct site *site)
{
    const struct fast_space *space = task->space->fast;
    uint8_t bytes[CODE_BEFORE + CODE_AFTER];
    uint64_t start, end;
    if (!capstone()) {
        emit_warning(tracer,
                     "every call stopped, for want of the Capstone library; install libcapstone%d",
                     CS_API_MAJOR);
        return false;
    }
    if (!find_text(task->tid, call, &start, &end) ||
        memory_read(task, start, bytes, end - start) != end - start)
        return false;

    probes_show_original(task->space, start, bytes, end - start);
    ARRAY(uint64_t) pads = {0};
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct site *other = &space->sites.items[i];
        if (other->restored)
            continue;
        show_original(&other->entry, bytes, start, end);
        show_original(&other->pad, bytes, start, end);
        ARRAY_PUSH(pads, other->pad.address);
    }
    if (!tracer->fastpath->disassembler)
        tracer->fastpath->disassembler = disassembler_create();
    struct code_window window = {start, bytes, end - start, pads.items, pads.count};
    bool planned = site_plan(tracer->fastpath->disassembler, &window, call, site);
    free(pads.items);
    /* A trap just before the padding would leave a task at the padding's address. */
    return planned &&
           !probes_occupy(task->space, site->entry.address, call + sizeof call_instruction) &&
           !(site->pad.size &&
             probes_occupy(task->space, site->pad.address - 1, site->pad.address + JUMP_SIZE));
}

/* Waking a task from any other wait is hidden from it; from one of these, the count comes short. */
static bool may_be_transferring(pid_t tid)
{
    struct buffer text = {0};
    char *end;
    procfs_read(proc_path(tid, "syscall").text, &text);
    long number = strtol(text.bytes, &end, 10);
    const struct syscall *row = syscall_row(syscall_by_number(ABI_X86_64, (uint64_t)number));
    bool running = end == text.bytes;
    buffer_free(&text);
    return running || row->operation == OP_READ || row->operation == OP_WRITE ||
           row->operation == OP_COPY || (row->classes & CLASS_NETWORK);
}

/*
 * A thread may run into the breakpoint below. If it blocks SIGTRAP, the kernel then unblocks that,
 * which can be undone, and resets the action, which cannot. So where there is an action to lose,
 * the thread is interrupted first. Returns false if that could be noticed, and is not `forced`.
 */
static bool shield_thread(struct task *other, struct buffer *status, bool forced)
{
    const uint64_t trap = UINT64_C(1) << (SIGTRAP - 1);
    if (!procfs_read(proc_path(other->tid, "status").text, status))
        return true;
    const char *state = procfs_field(status, "State");
    other->blocks_trap = proc_number(status, "SigBlk", 16) & trap;
    bool action_at_risk = (proc_number(status, "SigIgn", 16) & trap) ||
                          (other->blocks_trap && (proc_number(status, "SigCgt", 16) & trap));
    if (!action_at_risk || !state || *state == 't')
        return true;
    if (!forced && may_be_transferring(other->tid))
        return false;
    stop_request(other);
    return true;
}

bool patch_shield_threads(struct tracer *tracer, const struct task *task, bool forced)
{
    struct buffer status = {0};
    bool shielded = true;
    MAP_FOR_EACH (entry, &tracer->tasks) {
        struct task *other = entry->value;
        if (shielded && other != task && other->space == task->space && !other->awaiting_exit &&
            !other->exiting)
            shielded = shield_thread(other, &status, forced);
    }
    buffer_free(&status);
    return shielded;
}

/* No thread ever sees half an instruction: while its tail changes, its first byte is a trap. */
static bool replace_instruction(struct task *task, uint64_t address, const uint8_t *bytes,
                                size_t size)
{
    static const uint8_t breakpoint = 0xcc;
    if (task->space->users == 1)
        return memory_write(task, address, bytes, size);
    return memory_write(task, address, &breakpoint, 1) &&
           memory_write(task, address + 1, bytes + 1, size - 1) &&
           memory_write(task, address, bytes, 1);
}

bool patch_apply(struct task *task, const struct site *site)
{
    struct fast_space *space = task->space->fast;
    uint64_t listed_at = STUB_SITES + space->sites.count * sizeof site->call;
    ARRAY_PUSH(space->sites, *site);
    return memory_write(task, listed_at, &site->call, sizeof site->call) &&
           (!site->pad.size ||
            memory_write(task, site->pad.address, site->pad.patched, site->pad.size)) &&
           replace_instruction(task, site->entry.address, site->entry.patched, site->entry.size);
}

static bool is_in_place(struct task *task, const struct code_change *change)
{
    uint8_t present[JUMP_SIZE];
    return change->size &&
           memory_read(task, change->address, present, change->size) == change->size &&
           memcmp(present, change->patched, change->size) == 0;
}

/* Among threads the padding keeps its jump: it is dead again, but one may be about to take it. */
void patch_restore(struct tracer *tracer, struct task *task, struct site *site)
{
    if (!site->restored && is_in_place(task, &site->entry)) {
        patch_shield_threads(tracer, task, true);
        replace_instruction(task, site->entry.address, site->entry.original, site->entry.size);
        if (task->space->users == 1 && is_in_place(task, &site->pad))
            memory_write(task, site->pad.address, site->pad.original, site->pad.size);
    }
    site->restored = true;
}
