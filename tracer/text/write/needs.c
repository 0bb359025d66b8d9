/* What the listing asks of its source. */
#include "tracer/text/write/state.h"

bool listing_names_files(const struct listing_options *options)
{
    return options->selection.paths.count ||
           (options->summary != SUMMARY_ONLY && (options->descriptors || options->explain));
}

/* The fast path copies no more than -s asks for, and keeps no registers and no names of processes.
 */
static void add_needs_of_stops(const struct listing_options *options, const struct call_set *calls,
                               struct needs *needs)
{
    needs->dumped_reads = options->dumped_reads;
    needs->dumped_writes = options->dumped_writes;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++)
        call_set_merge(&needs->registers, &options->raw_calls[abi]);
    call_set_merge(&needs->stopped, &needs->registers);
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        const struct syscall *row = syscall_row(call);
        if (call_set_has(calls, call) &&
            (may_be_dumped(call, &options->dumped_reads, &options->dumped_writes) ||
             (options->ids && row->operation == OP_FCNTL)))
            call_set_add(&needs->stopped, call);
        if (options->ids && (row->operation == OP_EXEC || call == CALL_prctl))
            call_set_add(&needs->calls, call);
    }
    needs->process_ids |= options->ids != 0;
}

void listing_add_needs(struct sink *sink, struct needs *needs)
{
    const struct listing *listing = (struct listing *)sink;
    const struct listing_options *options = listing->options;
    bool by_file = selects_by_file(&options->selection), unabridged = options->unabridged;
    struct call_set calls = {0};
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        unabridged |= call_set_count(&options->unabridged_calls[abi]) > 0;
        for (enum call_id call = 0; call < CALL_COUNT; call++)
            if (!call_set_has(&options->selection.hidden_calls[abi], call))
                call_set_add(&calls, call);
    }
    call_set_merge(&needs->calls, &calls);
    needs->analysed_calls |= listing_names_files(options);
    needs->cpu_times |= options->summary && !options->wall_clock;
    needs->satisfied = options->call_limit ? &listing->satisfied : NULL;
    if (!prints_lines(listing) && !by_file)
        return;

    call_set_merge(&needs->contents, &calls);
    enum descriptor_names names = options->descriptors & ~(unsigned)DECODE_PATH ? NAMES_DETAILS
                                  : options->descriptors || by_file             ? NAMES_PATHS
                                                                                : NAMES_NONE;
    needs->descriptor_names = MAX(needs->descriptor_names, names);
    needs->every_descriptor |= by_file;
    if (!prints_lines(listing))
        return;
    needs->in_step |= !options->output;
    needs->all_requests |= shows_requests(listing);
    needs->string_limit = MAX(needs->string_limit, listing->style.string_limit);
    needs->unabridged |= unabridged;
    if (options->stacks)
        call_set_merge(&needs->stacks, &calls);
    add_needs_of_stops(options, &calls, needs);
}
