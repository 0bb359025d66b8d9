#include "tracer/tracee/code.h"

#include "tracer/tracee/memory.h"
#include "tracer/tracee/stop.h"

static size_t first_from(const struct space *space, uint64_t address)
{
    size_t i;
    BINARY_SEARCH(i, space->changes.count, space->changes.items[i].address < address);
    return i;
}

/* Spans never overlap, so only the change before the address can reach it. */
static size_t first_reaching(const struct space *space, uint64_t address)
{
    size_t i = first_from(space, address);
    const struct code_change *before = i ? &space->changes.items[i - 1] : NULL;
    return before && before->address + before->span > address ? i - 1 : i;
}

const struct code_change *code_change_at(const struct space *space, uint64_t address)
{
    size_t i = first_from(space, address);
    return i < space->changes.count && space->changes.items[i].address == address
               ? &space->changes.items[i]
               : NULL;
}

bool code_is_changed(const struct space *space, uint64_t start, uint64_t end)
{
    size_t i = first_reaching(space, start);
    return i < space->changes.count && space->changes.items[i].address < end;
}

size_t code_read_original(struct tracee *task, uint64_t address, uint8_t *bytes, size_t size)
{
    const struct space *space = task->space;
    size = memory_read(task, address, bytes, size);
    for (size_t i = first_reaching(space, address);
         i < space->changes.count && space->changes.items[i].address < address + size; i++) {
        const struct code_change *change = &space->changes.items[i];
        for (uint64_t k = 0, at = change->address - address; k < change->size; k++, at++)
            if (at < size && bytes[at] == change->patched[k])
                bytes[at] = change->original[k];
    }
    return size;
}

void code_record(struct space *space, const struct code_change *change)
{
    code_forget(space, change->address);
    size_t i = first_from(space, change->address);
    struct code_change *all = ARRAY_RESERVE(space->changes, space->changes.count + 1);
    memmove(all + i + 1, all + i, (space->changes.count++ - i) * sizeof *all);
    all[i] = *change;
    space->had_breakpoints |= change->is_breakpoint;
}

void code_forget(struct space *space, uint64_t address)
{
    if (!code_change_at(space, address))
        return;
    struct code_change *all = space->changes.items;
    size_t i = first_from(space, address);
    memmove(all + i, all + i + 1, (--space->changes.count - i) * sizeof *all);
}

bool code_apply(struct tracee *task, const struct code_change *change)
{
    bool written = memory_write(task, change->address, change->patched, change->size);
    if (written)
        code_record(task->space, change);
    return written;
}

void code_restore(struct tracees *tracees, struct tracee *task, uint64_t start, uint64_t end,
                  unsigned kinds)
{
    struct space *space = task->space;
    bool alone = false;
    for (size_t i = first_reaching(space, start);
         i < space->changes.count && space->changes.items[i].address < end;) {
        struct code_change change = space->changes.items[i];
        if (!(kinds & (change.is_breakpoint ? CODE_BREAKPOINTS : CODE_PATCHES))) {
            i++;
            continue;
        }
        uint8_t present[MAX_CHANGE_SIZE];
        if (memory_read(task, change.address, present, change.size) == change.size &&
            memcmp(present, change.patched, change.size) == 0) {
            if (change.size > 1 && !alone)
                alone = stop_others(tracees, task, STOP_AT_ANY_COST);
            memory_write(task, change.address, change.original, change.size);
        }
        code_forget(space, change.address);
    }
}

void code_inherit(struct space *child, const struct space *parent)
{
    child->had_breakpoints = parent->had_breakpoints;
    for (size_t i = 0; i < parent->changes.count; i++)
        ARRAY_PUSH(child->changes, parent->changes.items[i]);
}
