/* Says what the trace did not show, and what had to be guessed. */
#include "analysis/stats/results.h"
#include "analysis/stats/selection.h"
#include "stctrace/units.h"

/* From here on, stops have cost a process that was attached to dearly. */
#define DEAR_SHARE 0.1
enum { MANY_STOPS = 1000 };

/* `format` has one %s, for the quantity. */
static void warn_if(struct results *results, uint64_t amount, struct quantity (*spell)(uint64_t),
                    const char *format)
{
    if (!amount)
        return;
    struct buffer text = {0};
    buffer_format(&text, format, spell(amount).text);
    ARRAY_PUSH(results->warnings, buffer_string(&text));
}

static void warn(struct results *results, const char *text)
{
    ARRAY_PUSH(results->warnings, copy_string(text));
}

static void warn_of_the_unseen(struct results *results)
{
    const struct tally *tally = results->tally;
    if (tally->uses_io_uring && !(tally->promises & PROMISE_REQUESTS))
        warn(results, "The program set up io_uring, whose requests only a live trace shows: they "
                      "are not counted.");
    if (tally->uses_aio && !(tally->promises & PROMISE_REQUESTS))
        warn(results, "The program set up Linux AIO, whose requests only a live trace follows: "
                      "they are not counted.");
    if (results->has_ranked_maps && !(tally->promises & PROMISE_PAGES))
        warn(results, "This trace does not show which mapped pages were used, so all that was "
                      "mapped is the bound.");
    if (tally->has_touches)
        warn(results, "Only the first read and the first write of a mapped page are seen, not "
                      "repeated ones.");
    else if (tally->options->touches && !(tally->promises & PROMISE_PAGES))
        warn(results, "--touches needs a live trace, or a recording that was made with it.");
    if (tally->uses_internet && !(tally->promises & PROMISE_NETWORK))
        warn(results, "The program used an Internet socket, and its send and recv traffic was not "
                      "counted; trace it with --network.");
}

void results_add_warnings(struct results *results)
{
    const struct tally *tally = results->tally;
    const struct doubts *doubts = model_doubts(tally->model);
    warn_of_the_unseen(results);
    if (tally->source == SOURCE_ATTACH && tally->stops >= MANY_STOPS &&
        results->tracer_share >= DEAR_SHARE)
        warn_if(results, tally->stops, human_count,
                "Attaching slowed the process down, with %s stops. As root, --ebpf needs none.");
    for (size_t i = 0; i < tally->notes.count; i++)
        warn(results, tally->notes.items[i]);
    warn_if(results, tally->dropped_notes, human_count, "Further warnings left out: %s.");
    if (results->blocks->warning[0])
        warn(results, results->blocks->warning);
    if (tally->options->stacks && tally->options->report && !results->stacks.count)
        warn(results, "--stacks found no stacks: a recording has them only if it was made with "
                      "--stacks, and a log only with strace -k.");
    if (has_selection(tally->options) && !results->files.count && model_file_count(tally->model))
        warn(results, "--include and --exclude leave no file to count.");

    warn_if(results, doubts->lost_events, human_count,
            "At least %s events were lost, so every count may be too low.");
    warn_if(results, tally->assumed, human_count,
            "The offset is assumed for %s of the accesses: the trace does not show where their "
            "descriptor stood, or how long the file was.");
    warn_if(results, tally->unordered, human_count,
            "The order is assumed for %s of the accesses: they overlapped on a shared position or "
            "an append. Their bytes are exact.");
    warn_if(results, doubts->unfinished_transfers, human_count,
            "The bytes of %s of the reads and writes are not counted: the task died, or the trace "
            "ended, inside the call.");
    warn_if(results, doubts->borrowed_descriptors, human_count,
            "The file is assumed for %s of the calls: another task opened the descriptor, and the "
            "log shows no fork or clone between the two.");
    warn_if(results, tally->unknown_bytes, human_bytes,
            "%s went through descriptors that the trace does not name, and is not counted as file "
            "I/O. strace -y names them.");
    warn_if(results, tally->cloned_bytes, human_bytes,
            "%s was cloned (FICLONE): it counts as read and written, but no data moved.");
    warn_if(results, doubts->unsized_clones, human_count,
            "The bytes of %s of the FICLONE calls are not counted: their size is unknown.");
    warn_if(results, doubts->pooled_files, human_count,
            "Pipes and sockets that share a row, for being so many: %s.");
    warn_if(results, tally->uses.pooled, human_count,
            "Files whose later users share a row of process_files.csv, for being so many: %s.");
    warn_if(results, tally->failures.unnamed, human_count,
            "Failed calls that failures.csv counts with no path, for being so many: %s.");
    warn_if(results, tally->lookups.unlisted, human_count,
            "Failed lookups that are counted but not listed by path, for being so many: %s.");
}
