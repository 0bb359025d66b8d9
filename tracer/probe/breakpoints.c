/* The byte that traps. One byte can be changed under running threads. */
#include "tracer/fastpath/fastpath.h"
#include "tracer/live/memory.h"
#include "tracer/probe/state.h"

struct breakpoint *breakpoint_at(struct probe_space *space, uint64_t address)
{
    struct breakpoint *breakpoint = map_get(&space->breakpoints, address);
    const struct region *region = breakpoint ? NULL : region_at(space, address);
    if (region) {
        breakpoint = allocate(1, sizeof *breakpoint);
        *breakpoint = (struct breakpoint){
            .address = address, .file = region->file, .bias = region->code.bias};
        map_put(&space->breakpoints, address, breakpoint);
    }
    return breakpoint;
}

void breakpoint_free(struct breakpoint *breakpoint)
{
    free(breakpoint->probe_ids.items);
    free(breakpoint);
}

static const struct breakpoint *inserted_at(const struct space *space, uint64_t address)
{
    const struct breakpoint *breakpoint = map_get(&space->probes->breakpoints, address);
    return breakpoint && breakpoint->inserted ? breakpoint : NULL;
}

void probes_show_original(const struct space *space, uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; space->probes && i < size; i++) {
        const struct breakpoint *breakpoint =
            bytes[i] == BREAKPOINT_BYTE ? inserted_at(space, address + i) : NULL;
        if (breakpoint)
            bytes[i] = breakpoint->original;
    }
}

bool probes_occupy(const struct space *space, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; space->probes && address < end; address++)
        if (inserted_at(space, address))
            return true;
    return false;
}

bool breakpoint_decode(struct probes *probes, struct task *task, enum abi abi, uint64_t address,
                       struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION] = {0};
    size_t size = memory_read(task, address, bytes, sizeof bytes);
    probes_show_original(task->space, address, bytes, size);
    return instruction_decode(probes->decoder, abi, bytes, address, instruction) &&
           instruction->size <= size && instruction->flow != FLOW_IMMOVABLE;
}

static bool holds_trap(struct task *task, uint64_t address)
{
    uint8_t byte;
    return memory_read(task, address, &byte, 1) == 1 && byte == BREAKPOINT_BYTE;
}

/* A trap that the file does not have came through a fork. */
void breakpoint_recheck(struct task *task, struct breakpoint *breakpoint)
{
    const struct region *region = region_at(task->space->probes, breakpoint->address);
    if (!breakpoint->instruction_size)
        binary_read(region->file->binary, breakpoint->address - region->code.bias,
                    &breakpoint->original, 1);
    breakpoint->inserted =
        breakpoint->original != BREAKPOINT_BYTE && holds_trap(task, breakpoint->address);
}

bool breakpoint_insert(struct tracer *tracer, struct task *task, struct breakpoint *breakpoint)
{
    static const uint8_t trap = BREAKPOINT_BYTE;
    if (breakpoint->inserted)
        return true;
    fastpath_make_way(tracer, task, breakpoint->address);
    breakpoint_recheck(task, breakpoint);
    struct instruction instruction;
    enum abi abi = region_at(task->space->probes, breakpoint->address)->file->abi;
    if (!breakpoint_decode(tracer->probes, task, abi, breakpoint->address, &instruction))
        return false;
    breakpoint->original = instruction.bytes[0];
    breakpoint->instruction_size = instruction.size;
    breakpoint->inserted = memory_write(task, breakpoint->address, &trap, 1);
    return breakpoint->inserted;
}

/* If the program has written over the trap, what it wrote stays. */
void breakpoint_lift(struct task *task, struct breakpoint *breakpoint)
{
    if (breakpoint->inserted && holds_trap(task, breakpoint->address))
        memory_write(task, breakpoint->address, &breakpoint->original, 1);
    breakpoint->inserted = false;
}
