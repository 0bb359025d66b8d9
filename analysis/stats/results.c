#include "analysis/stats/results.h"

#include <xxhash.h>

static void add_process(struct results *results, const struct process *process, uint32_t depth)
{
    static const struct process_tally idle;
    const struct tally *tally = results->tally;
    const struct process_tally *totals =
        process->id < tally->processes.capacity ? &tally->processes.items[process->id] : &idle;
    struct process_result result = {
        .process = process,
        .totals = totals,
        .start = tally_elapsed(tally, process->start_time),
        .end = tally_elapsed(tally, process->end_time),
        .call_time = net_time(results, totals->time),
        .depth = depth,
    };
    for (size_t i = 0; i < totals->samples.points.count; i++) {
        result.last_sample = &totals->samples.points.items[i].sample;
        ARRAY_PUSH(results->samples,
                   (struct sample_result){process, &totals->samples.points.items[i]});
    }
    ARRAY_PUSH(results->processes, result);
}

static uint64_t working_time(const struct process_result *process)
{
    const uint64_t *parts = process->time.parts;
    return add_capped(parts[PART_COMPUTING], add_capped(parts[PART_FILE_IO], parts[PART_SYNCS]));
}

static int compare_processes(const void *left, const void *right)
{
    const struct process_result *a = left, *b = right;
    int order = descending(pair_sum(a->totals->stored_bytes), pair_sum(b->totals->stored_bytes));
    order = order ? order : descending(working_time(a), working_time(b));
    return order ? order : descending(b->process->id, a->process->id);
}

static void complete_processes(struct results *results)
{
    struct process_result **by_id = allocate(results->processes.count + 1, sizeof *by_id);
    for (size_t i = 0; i < results->processes.count; i++)
        by_id[results->processes.items[i].process->id] = &results->processes.items[i];
    for (size_t i = 0; i < results->threads.count; i++) {
        const struct thread_result *thread = &results->threads.items[i];
        time_split_add(&by_id[thread->thread->process->id]->time, &thread->time);
    }
    results->process_by_id = (const struct process_result **)by_id;
    results_name_processes(results);
    for (size_t i = 0; i < results->processes.count; i++)
        ARRAY_PUSH(results->busiest_processes, results->processes.items[i]);
    ARRAY_SORT(results->busiest_processes, compare_processes);
}

/* With no recursion: a chain of forks can be as long as the trace. */
static void add_processes(struct results *results)
{
    const struct model *model = results->tally->model;
    size_t count = model_process_count(model);
    struct {
        uint32_t parent, first_child, next_sibling;
    } *tree = allocate(count + 1, sizeof *tree);
    for (uint32_t id = (uint32_t)count; id > 0; id--) {
        const struct process *parent = model_process(model, id)->parent;
        tree[id].parent = parent ? parent->id : 0;
        tree[id].next_sibling = tree[tree[id].parent].first_child;
        tree[tree[id].parent].first_child = id;
    }
    for (uint32_t id = tree[0].first_child, depth = 0; id;) {
        add_process(results, model_process(model, id), depth);
        if (tree[id].first_child) {
            id = tree[id].first_child;
            depth++;
            continue;
        }
        for (; id && !tree[id].next_sibling; depth--)
            id = tree[id].parent;
        id = tree[id].next_sibling;
    }
    free(tree);
    complete_processes(results);
}

/* A counting sort by process, since there may be very many. The shared rows come last. */
static void add_uses(struct results *results)
{
    const struct file_uses *all = &results->tally->uses;
    size_t groups = 0, *next;
    for (size_t i = 0; i < all->list.count; i++)
        groups = MAX(groups, all->list.items[i]->process);
    next = allocate(++groups + 1, sizeof *next);
    for (size_t i = 0; i < all->list.count; i++)
        next[(all->list.items[i]->process + groups - 1) % groups + 1]++;
    for (size_t group = 1; group < groups; group++)
        next[group] += next[group - 1];
    ARRAY_RESERVE(results->uses, all->list.count);
    for (size_t i = 0; i < all->list.count; i++)
        results->uses.items[next[(all->list.items[i]->process + groups - 1) % groups]++] =
            all->list.items[i];
    for (size_t i = 0; i < all->list.count; i++)
        if (model_file(results->tally->model, results->uses.items[i]->file)->links)
            results->uses.items[results->uses.count++] = results->uses.items[i];
    free(next);
}

static int compare_failures(const void *left, const void *right)
{
    const struct failed_call *a = *(const struct failed_call *const *)left;
    const struct failed_call *b = *(const struct failed_call *const *)right;
    int order = descending(a->count, b->count);
    return order ? order : descending(a->event, b->event);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call_result *a = left, *b = right;
    int order = descending(a->totals->calls, b->totals->calls);
    return order ? order : strcmp(a->name, b->name);
}

static void add_calls(struct results *results)
{
    const struct tally *tally = results->tally;
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        const struct call_tally *totals = &tally->calls[call];
        if (!totals->calls)
            continue;
        struct percentiles latency = latency_percentiles(&totals->latency, results->rule.bias);
        ARRAY_PUSH(results->syscalls, (struct call_result){syscall_row(call)->name, totals, latency,
                                                           net_time(results, totals->time)});
        results->calls += totals->calls;
        results->errors += totals->errors;
        results->call_time = add_capped(results->call_time, net_time(results, totals->time));
        results->timed |= latency.count > 0;
    }
    ARRAY_SORT(results->syscalls, compare_calls);
}

static int compare_missing(const void *left, const void *right)
{
    const struct missing *a = left, *b = right;
    int order = descending(a->failures, b->failures);
    return order ? order : strcmp(a->text, b->text);
}

static void add_lookups(struct results *results)
{
    const struct tally *tally = results->tally;
    MAP_FOR_EACH (entry, &tally->lookups.by_path)
        ARRAY_PUSH(results->missing_paths, *(struct missing *)entry->value);
    MAP_FOR_EACH (entry, &tally->lookups.by_name)
        ARRAY_PUSH(results->missing_names, *(struct missing *)entry->value);
    ARRAY_SORT(results->missing_paths, compare_missing);
    ARRAY_SORT(results->missing_names, compare_missing);
    results->failed_lookup_time = net_time(results, tally->lookups.time);
    for (size_t i = 0; i < tally->failures.list.count; i++)
        ARRAY_PUSH(results->failures, tally->failures.list.items[i]);
    ARRAY_SORT(results->failures, compare_failures);
}

static int compare_sites(const void *left, const void *right)
{
    const struct stack_result *a = left, *b = right;
    int order = descending(pair_sum(a->bytes), pair_sum(b->bytes));
    order = order ? order : descending(a->calls, b->calls);
    return order ? order : descending(b->frame->index, a->frame->index);
}

static uint64_t site_key(const struct frame *site)
{
    uint64_t key = XXH3_64bits_withSeed(site->label, strlen(site->function), site->line);
    key = XXH3_64bits_withSeed(site->module, strlen(site->module), key);
    return XXH3_64bits_withSeed(site->source, strlen(site->source), key);
}

static void add_stacks(struct results *results)
{
    const struct tally *tally = results->tally;
    struct map places = {0};
    for (size_t i = 0; i < tally->stacks.by_frame.capacity; i++) {
        const struct stack_tally *totals = &tally->stacks.by_frame.items[i];
        if (!totals->calls)
            continue;
        const struct frame *frame = model_frame(tally->model, i);
        struct stack_result stack = {frame,
                                     totals->calls,
                                     {totals->bytes[0], totals->bytes[1]},
                                     net_time(results, totals->time)};
        ARRAY_PUSH(results->stacks, stack);
        const struct frame *site = call_site(frame);
        size_t index = map_index(&places, site_key(site));
        if (index == results->sites.count)
            ARRAY_PUSH(results->sites, (struct stack_result){.frame = site});
        struct stack_result *sum = &results->sites.items[index];
        sum->calls += stack.calls;
        sum->bytes[0] = add_capped(sum->bytes[0], stack.bytes[0]);
        sum->bytes[1] = add_capped(sum->bytes[1], stack.bytes[1]);
        sum->time = add_capped(sum->time, stack.time);
    }
    map_free(&places);
    ARRAY_SORT(results->sites, compare_sites);
}

static int compare_functions(const void *left, const void *right)
{
    const struct probed_function *a = left, *b = right;
    int order = descending(a->inside.amount[WORK_TIME], b->inside.amount[WORK_TIME]);
    return order ? order : strcmp(a->name, b->name);
}

void results_compute(struct results *results, const struct tally *tally,
                     const struct block_study *study, const struct block_answers *blocks)
{
    static const char *const sources[] = {[SOURCE_LAUNCH] = "launch",
                                          [SOURCE_ATTACH] = "attach",
                                          [SOURCE_LOG] = "log",
                                          [SOURCE_BLOCKS] = "blocks"};
    *results = (struct results){
        .tally = tally,
        .blocks = blocks,
        .title = tally->options->title ? tally->options->title : tally->command,
        .source = sources[tally->source],
        .many_hosts = model_machine_count(tally->model) > 1,
    };
    results_add_times(results);
    add_calls(results);
    results_add_files(results, study);
    results_add_places(results);
    add_processes(results);
    add_uses(results);
    add_lookups(results);
    add_stacks(results);
    for (size_t i = 0; i < tally->functions.list.count; i++)
        if (tally->functions.list.items[i].returns)
            ARRAY_PUSH(results->functions, tally->functions.list.items[i]);
    ARRAY_SORT(results->functions, compare_functions);
    uint64_t width = UINT64_C(1) << tally->throughput.shift;
    for (size_t i = 0; i < tally->throughput.count; i++)
        ARRAY_PUSH(results->throughput,
                   (struct throughput_result){i * width, width, tally->throughput.bins[i]});
    results_add_verdict(results);
    results_explain_failure(results);
    results_add_findings(results);
    results_add_warnings(results);
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->findings.count; i++) {
        free(results->findings.items[i].subject);
        free(results->findings.items[i].evidence);
        free(results->findings.items[i].cure);
    }
    for (size_t i = 0; i < results->warnings.count; i++)
        free(results->warnings.items[i]);
    void *arrays[] = {
        results->files.items,         results->directories.items,
        results->processes.items,     results->busiest_processes.items,
        results->samples.items,       results->syscalls.items,
        results->missing_paths.items, results->missing_names.items,
        results->stacks.items,        results->sites.items,
        results->functions.items,     results->throughput.items,
        results->findings.items,      results->warnings.items,
        results->places.items,        results->threads.items,
        results->uses.items,          results->failures.items,
        results->explanations.items,  results->process_by_id,
    };
    arena_free(&results->arena);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}
