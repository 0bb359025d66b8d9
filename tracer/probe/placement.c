/* Which breakpoints an address space should have, given its mappings and the probes. */
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tracer/probe/displaced_step.h"
#include "tracer/probe/state.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

const struct region *region_at(const struct probe_space *space, uint64_t address)
{
    for (size_t i = 0; i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        if (region->code.start <= address && address < region->code.end)
            return region;
    }
    return NULL;
}

static void release_regions(struct probes *probes, struct probe_space *space)
{
    for (size_t i = 0; i < space->regions.count; i++)
        modules_release(probes->files.modules, space->regions.items[i].file->module);
    free(space->regions.items);
}

/* A breakpoint in a shared mapping would be written to the file. */
static bool may_hold_probes(const struct proc_mapping *mapping)
{
    return (mapping->protection & PROT_EXEC) && !mapping->shared &&
           (proc_mapping_is_file(mapping) || strcmp(mapping->name, "[vdso]") == 0);
}

static bool is_program(pid_t tid, const char *name)
{
    char link[PATH_MAX] = "";
    size_t length = strlen(name);
    return readlink(proc_path(tid, "exe").text, link, sizeof link - 1) > 0 &&
           strncmp(link, name, length) == 0 && strchr(" ", link[length]);
}

static struct code_file *file_of(struct probes *probes, const struct tracee *task,
                                 const struct proc_mapping *mapping)
{
    const struct probe_space *space = task->space->probes;
    for (size_t i = 0; i < space->regions.count; i++) {
        const struct region *old = &space->regions.items[i];
        if (old->mapping.start == mapping->start && old->mapping.inode == mapping->inode &&
            old->mapping.device == mapping->device) {
            old->file->module->users++;
            return old->file;
        }
    }
    struct code_file *file = code_file_acquire(&probes->files, task->tid, mapping);
    file->is_program |= is_program(task->tid, mapping->name);
    return file;
}

/* A program that rewrites its code takes away the right to run it for a while. */
static bool is_known_code(const struct probe_space *space, const struct proc_mapping *mapping)
{
    const struct region *old = region_at(space, mapping->start);
    old = old ? old : region_at(space, mapping->end - 1);
    return old && !mapping->shared && old->mapping.inode == mapping->inode &&
           old->mapping.start - old->mapping.offset == mapping->start - mapping->offset;
}

static void read_regions(struct probes *probes, struct tracee *task)
{
    struct probe_space *space = task->space->probes, fresh = {0};
    struct buffer maps = {0};
    /* A task that is dying, or has turned non-dumpable, keeps what is known of it. */
    if (procfs_read(proc_path(task->tid, "maps").text, &maps) && maps.size) {
        struct region region;
        for (char *cursor = maps.bytes; procfs_next_mapping(&cursor, &region.mapping);) {
            if (!may_hold_probes(&region.mapping) && !is_known_code(space, &region.mapping))
                continue;
            region.file = file_of(probes, task, &region.mapping);
            region.mapping.name = NULL;
            if (code_file_place(region.file, &region.mapping, &region.code))
                ARRAY_PUSH(fresh.regions, region);
            else
                modules_release(probes->files.modules, region.file->module);
        }
        release_regions(probes, space);
        space->regions = fresh.regions;
    }
    buffer_free(&maps);
}

static void forget_unmapped(struct space *memory)
{
    struct probe_space *space = memory->probes;
    struct map kept = {0};
    MAP_FOR_EACH (entry, &space->breakpoints) {
        struct breakpoint *breakpoint = entry->value;
        const struct region *region = region_at(space, breakpoint->address);
        if (region && region->file == breakpoint->file && region->code.bias == breakpoint->bias) {
            map_put(&kept, entry->key, breakpoint);
            continue;
        }
        if (breakpoint_is_in(memory, entry->key))
            code_forget(memory, entry->key);
        breakpoint_free(breakpoint);
    }
    map_free(&space->breakpoints);
    space->breakpoints = kept;

    size_t count = 0;
    for (size_t i = 0; i < space->choices.count; i++)
        if (region_at(space, space->choices.items[i].chooser))
            space->choices.items[count++] = space->choices.items[i];
    space->choices.count = count;
}

static bool assign_duty(struct probe_space *space, uint64_t address, enum duty duty)
{
    struct breakpoint *breakpoint = breakpoint_at(space, address);
    if (breakpoint)
        breakpoint->duties |= duty;
    return breakpoint != NULL;
}

static void assign_probe(struct probe_space *space, uint64_t address, const struct probe *probe)
{
    struct breakpoint *breakpoint = breakpoint_at(space, address);
    if (breakpoint && (!breakpoint->probe_ids.count ||
                       breakpoint->probe_ids.items[breakpoint->probe_ids.count - 1] != probe->id))
        ARRAY_PUSH(breakpoint->probe_ids, probe->id);
}

/* Returns whether a return has to be followed for it. */
static bool assign_in_region(struct probes *probes, struct tracee *task,
                             const struct region *region, struct probe *probe)
{
    const struct targets *targets = resolve_in_file(probes, probe, region->file);
    bool follows_return = targets->count && probe->spec.is_return;
    for (size_t i = 0; i < targets->count; i++) {
        uint64_t address = targets->items[i].address + region->code.bias;
        uint64_t function =
            targets->items[i].indirect ? indirect_choice(task, region, address) : address;
        if (function)
            assign_probe(task->space->probes, function, probe);
        else if (assign_duty(task->space->probes, address, DUTY_CHOOSER))
            probe->placed = follows_return = true;
    }
    return follows_return;
}

static void assign_helpers(struct probe_space *space, const struct region *region)
{
    const struct code_file *file = region->file;
    for (size_t i = 0; i < file->jumps.count; i++)
        assign_duty(space, file->jumps.items[i].address + region->code.bias, DUTY_LONGJMP);
    for (size_t i = 0; i < file->catches.count; i++)
        assign_duty(space, file->catches.items[i].address + region->code.bias, DUTY_CATCH);
}

/* Returns whether any return is followed in this space. */
static bool assign_all(struct probes *probes, struct tracee *task)
{
    struct probe_space *space = task->space->probes;
    bool follows_returns = false;
    for (size_t p = 0; p < probes->list.count; p++)
        for (size_t r = 0; r < space->regions.count; r++)
            follows_returns |=
                assign_in_region(probes, task, &space->regions.items[r], probes->list.items[p]);
    for (size_t r = 0; r < space->regions.count; r++) {
        const struct region *region = &space->regions.items[r];
        if (follows_returns)
            assign_helpers(space, region);
        if (!probes->started && region->file->is_program)
            assign_duty(space, region->file->entry + region->code.bias, DUTY_START);
    }
    return follows_returns;
}

static void apply(struct probes *probes, struct tracee *task, struct breakpoint *breakpoint)
{
    if (!breakpoint->duties && !breakpoint->probe_ids.count) {
        breakpoint_lift(probes, task, breakpoint->address);
        return;
    }
    bool has_room = displaced_place(task->space->probes) != 0;
    bool inserted = has_room && breakpoint_insert(probes, task, breakpoint);
    for (size_t i = 0; i < breakpoint->probe_ids.count; i++) {
        struct probe *probe = probe_by_id(probes, breakpoint->probe_ids.items[i]);
        probe->placed |= inserted;
        if (!inserted)
            failure_set(&probe->refusal, "the code of process %d %s", task->process->pid,
                        has_room ? "cannot be changed there"
                                 : "has no spare bytes in which to run an instruction");
    }
}

void placement_update(struct probes *probes, struct tracee *task)
{
    if (!probes->follows_code || (probes->withdrawn && !task->space->probes))
        return;
    if (!task->space->probes)
        task->space->probes = allocate(1, sizeof *task->space->probes);
    struct probe_space *space = task->space->probes;
    displaced_clean_up(task);
    read_regions(probes, task);
    forget_unmapped(task->space);
    MAP_FOR_EACH (entry, &space->breakpoints) {
        struct breakpoint *breakpoint = entry->value;
        breakpoint->probe_ids.count = 0;
        breakpoint->duties &= DUTY_RETURN;
        if (space->forked)
            breakpoint_recheck(task, breakpoint);
    }
    space->forked = false;
    space->surveyed = true;

    bool follows_returns = !probes->withdrawn && assign_all(probes, task);
    MAP_FOR_EACH (entry, &space->breakpoints) {
        struct breakpoint *breakpoint = entry->value;
        if (!follows_returns)
            breakpoint->duties &= ~(unsigned)DUTY_RETURN;
        apply(probes, task, breakpoint);
    }
}

void placement_update_all(struct probes *probes)
{
    struct map done = {0};
    if (probes->kernel)
        return;
    MAP_FOR_EACH (entry, &probes->tracees->tasks) {
        struct tracee *task = entry->value;
        if (task->held || task->exiting || map_get(&done, (uintptr_t)task->space))
            continue;
        map_put(&done, (uintptr_t)task->space, task);
        placement_update(probes, task);
    }
    map_free(&done);
}

struct probe_space *placement_copy(const struct probe_space *parent)
{
    struct probe_space *child = allocate(1, sizeof *child);
    child->forked = true;
    child->borrowed = parent->borrowed;
    for (size_t i = 0; i < parent->regions.count; i++)
        ARRAY_PUSH(child->regions, parent->regions.items[i]).file->module->users++;
    for (size_t i = 0; i < parent->choices.count; i++)
        ARRAY_PUSH(child->choices, parent->choices.items[i]);
    MAP_FOR_EACH (entry, &parent->breakpoints) {
        struct breakpoint *copy = allocate(1, sizeof *copy);
        *copy = *(struct breakpoint *)entry->value;
        memset(&copy->probe_ids, 0, sizeof copy->probe_ids);
        map_put(&child->breakpoints, entry->key, copy);
    }
    return child;
}

void probes_free_space(struct probes *probes, struct space *space)
{
    if (!space->probes)
        return;
    MAP_FOR_EACH (entry, &space->probes->breakpoints)
        breakpoint_free(entry->value);
    map_free(&space->probes->breakpoints);
    release_regions(probes, space->probes);
    free(space->probes->choices.items);
    free(space->probes);
}
