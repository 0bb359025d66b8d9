/* Writing a site's patch into a running program, and taking it out again. */
#include <sys/mman.h>

#include "tracer/arch/capstone.h"
#include "tracer/capture/emit.h"
#include "tracer/fastpath/state.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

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

bool patch_plan(struct fastpath *fastpath, struct tracee *task, uint64_t call, struct site *site)
{
    const struct fast_space *space = task->space->fast;
    uint8_t bytes[CODE_BEFORE + CODE_AFTER];
    uint64_t start, end;
    if (!capstone_library()) {
        emit_warning(fastpath->capture,
                     "every call stopped, for want of the Capstone library; install libcapstone%d",
                     CS_API_MAJOR);
        return false;
    }
    if (!find_text(task->tid, call, &start, &end) ||
        code_read_original(task, start, bytes, end - start) != end - start)
        return false;
    ARRAY(uint64_t) pads = {0};
    for (size_t i = 0; i < space->sites.count; i++)
        ARRAY_PUSH(pads, space->sites.items[i].pad.address);
    struct code_window window = {start, bytes, end - start, pads.items, pads.count};
    bool planned = site_plan(&window, call, site);
    free(pads.items);
    /* A trap just before the padding would leave a task at the padding's address. */
    return planned &&
           !code_is_changed(task->space, site->entry.address, call + sizeof call_instruction) &&
           !(site->pad.size &&
             code_is_changed(task->space, site->pad.address - 1, site->pad.address + JUMP_SIZE));
}

bool patch_apply(struct tracee *task, const struct site *site)
{
    struct fast_space *space = task->space->fast;
    uint64_t listed_at = STUB_SITES + space->sites.count * sizeof site->call;
    ARRAY_PUSH(space->sites, *site);
    return memory_write(task, listed_at, &site->call, sizeof site->call) &&
           (!site->pad.size ||
            memory_write(task, site->pad.address, site->pad.patched, site->pad.size)) &&
           code_apply(task, &site->entry);
}
