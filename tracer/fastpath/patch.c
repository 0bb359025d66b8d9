/* Writing patches into a program's code, and taking them out again. */
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

#include <sched.h>
#include <sys/mman.h>

enum { PAGE = 4096, STOPS_BEFORE_LATE_PATCH = 16 };

const struct placed_site *site_by_trampoline(const struct fast_space *space, uint64_t address)
{
    for (size_t i = 0; i < space->sites.count; i++)
        if (address - space->sites.items[i].trampoline < TRAMPOLINE_SIZE)
            return &space->sites.items[i];
    return NULL;
}

static bool is_patched(const struct space *space, const struct site *site, uint64_t bias)
{
    const struct code_change *change = code_change_at(space, site->entry.address + bias);
    return change && !change->is_breakpoint;
}

const struct placed_site *patch_of_call(const struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    uint64_t call = task->call.event.ip - sizeof call_instruction;
    for (size_t i = space->sites.count; i-- > 0;) {
        const struct placed_site *placed = &space->sites.items[i];
        if (placed->site->call + placed->bias == call)
            return is_patched(task->space, placed->site, placed->bias) ? placed : NULL;
    }
    return NULL;
}

/* Generated code gets copied and rewritten, also through a second mapping of a nameless file. */
static bool is_program_text(const struct proc_mapping *mapping)
{
    return mapping->protection == (PROT_READ | PROT_EXEC) && !mapping->shared &&
           mapping->name[0] == '/' && strncmp(mapping->name, "/memfd:", 7) != 0 &&
           strncmp(mapping->name, "/dev/", 5) != 0 && !mapping->deleted;
}

bool is_worth_a_try(struct fast_space *space, uint64_t ip)
{
    uintptr_t stops = (uintptr_t)map_get(&space->late_stops, ip) + 1;
    map_put(&space->late_stops, ip, (void *)stops);
    return stops >= STOPS_BEFORE_LATE_PATCH && (stops & (stops - 1)) == 0;
}

static bool is_changing(const struct space *space, const struct proc_mapping *mapping)
{
    SPACE_FOR_EACH (task, space)
        if (task->changing.start < mapping->end && mapping->start < task->changing.end)
            return true;
    return false;
}

static struct patched_text *text_at(struct fastpath *fastpath, struct tracee *task, uint64_t call)
{
    struct fast_space *space = task->space->fast;
    for (size_t i = 0; i < space->texts.count; i++)
        if (ranges_overlap(space->texts.items[i].range, (struct address_range){call, call + 1}))
            return &space->texts.items[i];
    if (!bounds_have_room(space))
        return NULL;
    struct buffer name = {0};
    struct proc_mapping mapping;
    bool fit = proc_find_mapping(task->tid, call, &mapping, &name) && is_program_text(&mapping) &&
               !is_changing(task->space, &mapping);
    if (fit) {
        ARRAY_PUSH(space->texts,
                   (struct patched_text){.plan = plan_for(fastpath, task->tid, &mapping),
                                         .range = {mapping.start, mapping.end},
                                         .bias = mapping.start - mapping.offset});
        bounds_publish_guards(space);
    }
    buffer_free(&name);
    return fit ? &space->texts.items[space->texts.count - 1] : NULL;
}

void patch_prepare(struct fastpath *fastpath, struct tracee *task)
{
    text_at(fastpath, task, task->call.event.ip - sizeof call_instruction);
}

bool take_sole_use(struct fastpath *fastpath, struct tracee *task)
{
    if (is_alone(task))
        return true;
    /* A fork copies the address space at a moment that the tracer does not see. */
    SPACE_FOR_EACH (other, task->space)
        if (other->spawning)
            return false;
    return stop_others(fastpath->tracees, task, STOP_UNNOTICED);
}

struct linked_site {
    struct placed_site placed;
    struct code_change entry, pad;
};

/* Sites that are patched together, with as few writes as will do. */
struct patch_batch {
    struct tracee *task;
    struct remote *remote;
    const struct patched_text *text;
    ARRAY(struct linked_site) sites;
    struct buffer trampolines;
    uint64_t first_trampoline;
    bool failed;
};

static void write_trampolines(struct patch_batch *batch)
{
    batch->failed |=
        batch->trampolines.size && !memory_write(batch->task, batch->first_trampoline,
                                                 batch->trampolines.bytes, batch->trampolines.size);
    batch->trampolines.size = 0;
}

/* A trap just before the padding would leave a task at the padding's address. */
static bool is_free(const struct space *space, const struct site *site, uint64_t bias)
{
    uint64_t entry = site->entry.address + bias, pad = site->pad.address + bias;
    return !code_is_changed(space, entry, entry + site->entry.span) &&
           !(site->pad.size && code_is_changed(space, pad - 1, pad + site->pad.size));
}

static void add_site(struct patch_batch *batch, const struct site *site)
{
    struct fast_space *space = batch->task->space->fast;
    const struct patched_text *text = batch->text;
    struct linked_site linked = {.placed = {site, text->bias, 0}};
    if (site->entry.address + text->bias < text->range.start ||
        site->call + text->bias + sizeof call_instruction > text->range.end ||
        !is_free(batch->task->space, site, text->bias) ||
        (site->pad.size && batch->task->process->filter_reads_ip))
        return;
    for (size_t i = 0; i < space->sites.count; i++)
        if (space->sites.items[i].site == site && space->sites.items[i].bias == text->bias)
            linked.placed = space->sites.items[i];
    bool is_new = !linked.placed.trampoline;
    if (is_new)
        linked.placed.trampoline =
            install_trampoline_room(batch->task, batch->remote, site->call + text->bias);
    uint8_t code[TRAMPOLINE_SIZE];
    if (!linked.placed.trampoline || !site_link(&linked.placed, code, &linked.entry, &linked.pad))
        return;
    if (linked.placed.trampoline != batch->first_trampoline + batch->trampolines.size) {
        write_trampolines(batch);
        batch->first_trampoline = linked.placed.trampoline;
    }
    buffer_add(&batch->trampolines, code, sizeof code);
    ARRAY_PUSH(batch->sites, linked);
    if (is_new)
        ARRAY_PUSH(space->sites, linked.placed);
}

static int compare_sites(const void *left, const void *right)
{
    uint64_t a = ((const struct linked_site *)left)->entry.address;
    uint64_t b = ((const struct linked_site *)right)->entry.address;
    return (a > b) - (a < b);
}

/* The padding of a site that has been restored still holds its jump. */
static bool matches(const struct linked_site *site, const uint8_t *page, uint64_t start)
{
    const struct code_change *entry = &site->entry, *pad = &site->pad;
    return memcmp(page + (entry->address - start), site->placed.site->code, entry->span) == 0 &&
           (!pad->size || memcmp(page + (pad->address - start), pad->original, pad->size) == 0 ||
            memcmp(page + (pad->address - start), pad->patched, pad->size) == 0);
}

static void patch_page(struct tracee *task, const struct linked_site *sites, size_t count)
{
    uint8_t page[PAGE + MAX_SITE_CODE] = {0};
    uint64_t start = sites->entry.address & -(uint64_t)PAGE;
    uint64_t reach = sites[count - 1].entry.address + sites[count - 1].entry.span - start;
    size_t size = reach > PAGE ? reach : PAGE, written = 0;
    if (memory_read(task, start, page, size) != size)
        return;
    const struct code_change *entries[PAGE / sizeof call_instruction];
    for (const struct linked_site *site = sites; site < sites + count; site++) {
        if (!matches(site, page, start))
            continue;
        memcpy(page + (site->entry.address - start), site->entry.patched, site->entry.size);
        if (site->pad.size)
            memcpy(page + (site->pad.address - start), site->pad.patched, site->pad.size);
        entries[written++] = &site->entry;
    }
    if (written && memory_write(task, start, page, PAGE))
        for (size_t i = 0; i < written; i++)
            code_record(task->space, entries[i]);
}

/* No other task of the space may be running. `first` may be NULL. */
static void patch_text(struct tracee *task, struct remote *remote, struct patched_text *text,
                       const struct site *first)
{
    struct patch_batch batch = {.task = task, .remote = remote, .text = text};
    const struct file_plan *plan = text->plan;
    if (first)
        add_site(&batch, first);
    for (; text->used_seen < plan->used.count; text->used_seen++)
        if (plan->used.items[text->used_seen] != first)
            add_site(&batch, plan->used.items[text->used_seen]);
    for (; text->has_threads && text->found_seen < plan->found.count; text->found_seen++)
        add_site(&batch, plan->found.items[text->found_seen]);
    write_trampolines(&batch);

    struct linked_site *sites = batch.sites.items;
    size_t count = batch.failed ? 0 : batch.sites.count;
    if (count)
        qsort(sites, count, sizeof *sites, compare_sites);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && sites[end].entry.address / PAGE == sites[start].entry.address / PAGE)
            end++;
        patch_page(task, sites + start, end - start);
    }
    free(sites);
    buffer_free(&batch.trampolines);
}

void patch_call_site(struct fastpath *fastpath, struct tracee *task, struct remote *remote)
{
    struct fast_space *space = task->space->fast;
    uint64_t ip = task->call.event.ip, call = ip - sizeof call_instruction;
    bool is_late = remote && (map_get(&space->late_stops, ip) || !is_alone(task));
    if (is_late && !is_worth_a_try(space, ip))
        return;
    struct patched_text *text = text_at(fastpath, task, call);
    const struct site *site = text ? plan_learn(fastpath, task, text, call) : NULL;
    if (site && is_free(task->space, site, text->bias) &&
        (!remote || take_sole_use(fastpath, task)))
        patch_text(task, remote, text, site);
    if (patch_of_call(task))
        map_remove(&space->late_stops, ip);
    else if (!is_late)
        is_worth_a_try(space, ip);
}

/*
 * Once there are threads, a patch has to wait until all can be stopped. So the library that makes
 * them gets all its patches now. A child is spared those that its elder siblings have needed.
 */
void patch_before_spawn(struct fastpath *fastpath, struct tracee *task)
{
    struct fast_space *space = task->space->fast;
    if (!is_alone(task))
        return;
    if ((task->clone_flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM) {
        struct patched_text *text =
            text_at(fastpath, task, task->call.event.ip - sizeof call_instruction);
        if (text) {
            plan_search(fastpath, task, text);
            text->has_threads = true;
        }
        if (space->shared)
            space->shared->fragile = (struct address_range){0, UINT64_MAX};
    }
    for (size_t i = 0; i < space->texts.count; i++)
        patch_text(task, NULL, &space->texts.items[i], NULL);
}

void patch_withdraw(struct fastpath *fastpath, struct tracee *task, struct address_range range)
{
    struct fast_space *space = task->space->fast;
    size_t kept = 0;
    for (size_t i = 0; i < space->texts.count; i++) {
        struct patched_text text = space->texts.items[i];
        if (ranges_overlap(guard_of(&text), range))
            code_restore(fastpath->tracees, task, text.range.start, text.range.end, CODE_PATCHES);
        else
            space->texts.items[kept++] = text;
    }
    if (kept == space->texts.count)
        return;
    space->texts.count = kept;
    bounds_publish_guards(space);
    SPACE_FOR_EACH (other, task->space)
        other->code_changed_in_spawn |= other->spawning;
}

/* At such a site, a call that the stub does not take is made from the trampoline. */
void patch_withdraw_padded(struct fastpath *fastpath, struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    for (size_t i = 0; space && i < space->sites.count; i++) {
        const struct placed_site *placed = &space->sites.items[i];
        uint64_t call = placed->site->call + placed->bias;
        if (placed->site->pad.size)
            code_restore(fastpath->tracees, task, call, call + 1, CODE_PATCHES);
    }
}

void patch_undo_strays(struct tracee *task)
{
    const struct fast_space *space = task->space->fast;
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct placed_site *placed = &space->sites.items[i];
        uint8_t code[TRAMPOLINE_SIZE], present[MAX_CHANGE_SIZE];
        struct code_change entry, pad;
        if (site_link(placed, code, &entry, &pad) && !code_change_at(task->space, entry.address) &&
            memory_read(task, entry.address, present, entry.size) == entry.size &&
            memcmp(present, entry.patched, entry.size) == 0)
            memory_write(task, entry.address, entry.original, entry.size);
    }
}
