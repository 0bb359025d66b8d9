/* The byte that traps. One byte can be changed under running threads. */
#include "tracer/probe/state.h"
#include "tracer/tracee/memory.h"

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

bool breakpoint_decode(struct tracee *task, enum abi abi, uint64_t address,
                       struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION] = {0};
    size_t size = code_read_original(task, address, bytes, sizeof bytes);
    return instruction_decode(abi, bytes, address, instruction) && instruction->size <= size &&
           instruction->flow != FLOW_IMMOVABLE;
}

static struct code_change change_for(const struct breakpoint *breakpoint)
{
    return (struct code_change){breakpoint->address, 1, 1, true, {breakpoint->original},
                                {BREAKPOINT_BYTE}};
}

/* A trap that the file does not have came through a fork. */
void breakpoint_recheck(struct tracee *task, struct breakpoint *breakpoint)
{
    const struct region *region = region_at(task->space->probes, breakpoint->address);
    if (!breakpoint->instruction_size)
        binary_read(region->file->module->binary, breakpoint->address - region->code.bias,
                    &breakpoint->original, 1);
    uint8_t byte;
    struct code_change change = change_for(breakpoint);
    if (breakpoint->original != BREAKPOINT_BYTE &&
        memory_read(task, change.address, &byte, 1) == 1 && byte == BREAKPOINT_BYTE)
        code_record(task->space, &change);
    else if (breakpoint_is_in(task->space, change.address))
        code_forget(task->space, change.address);
}

bool breakpoint_insert(struct probes *probes, struct tracee *task, struct breakpoint *breakpoint)
{
    if (breakpoint_is_in(task->space, breakpoint->address))
        return true;
    /* A patch may have moved the instruction, which has to run where it is. */
    code_restore(probes->tracees, task, breakpoint->address, breakpoint->address + 1, CODE_PATCHES);
    breakpoint_recheck(task, breakpoint);
    struct instruction instruction;
    enum abi abi = region_at(task->space->probes, breakpoint->address)->file->abi;
    if (!breakpoint_decode(task, abi, breakpoint->address, &instruction))
        return false;
    breakpoint->original = instruction.bytes[0];
    breakpoint->instruction_size = instruction.size;
    struct code_change change = change_for(breakpoint);
    return code_apply(task, &change);
}

void breakpoint_lift(struct probes *probes, struct tracee *task, uint64_t address)
{
    code_restore(probes->tracees, task, address, address + 1, CODE_BREAKPOINTS);
}
