/* The sentences that lead the report: whether I/O bounds the program, and how sure the times are.
 */
#include <linux/magic.h>

#include "analysis/stats/results.h"
#include "analysis/stats/selection.h"
#include "stctrace/clock.h"
#include "stctrace/system.h"
#include "stctrace/units.h"

#define SHORTEST_JUDGED_RUN (10 * MILLISECOND)

/* Shares of the working time, which is that of computing, file I/O and syncs. */
#define BOUND_SHARE 0.5
#define PARTLY_SHARE 0.2

/* Mapped pages, asynchronous requests and metadata are waited for outside reads and writes. */
static bool has_unseen_io(const struct results *results, double idle_time)
{
    uint64_t unseen = results->time.storage_bytes[0];
    if (results->tally->uses_io_uring || results->tally->uses_aio) {
        unseen = add_capped(unseen, results->time.storage_bytes[1]);
    } else {
        if ((double)results->time.sleep_while_fetching < idle_time / 2)
            return false;
        for (size_t i = 0; i < results->files.count; i++)
            unseen = less(unseen, results->files.items[i].totals->storage_bytes[0]);
    }
    return (double)unseen >= idle_time / MILLISECOND * LEAST_BYTES_PER_MS;
}

static const char *judge_working_time(const struct time_split *time, double share,
                                      struct buffer *text)
{
    const uint64_t *parts = time->parts;
    bool syncs = parts[PART_SYNCS] > parts[PART_FILE_IO];
    if (share < PARTLY_SHARE) {
        buffer_format(text, "Not bound by I/O: computing took %s of its working time.",
                      human_share(1 - share).text);
        return "cpu";
    }
    bool waited = time->blocked_in_files > add_capped(parts[PART_FILE_IO], parts[PART_SYNCS]) / 2;
    bool fetched =
        time->storage_bytes[0] / LEAST_BYTES_PER_MS >= time->blocked_in_files / MILLISECOND;
    buffer_format(text, "%s by %s took %s of its working time%s.",
                  share < BOUND_SHARE ? "Partly bound" : "Bound",
                  syncs               ? "syncs: with file I/O, they"
                  : parts[PART_SYNCS] ? "file I/O: with syncs, it"
                                      : "file I/O: it",
                  human_share(share).text,
                  syncs     ? ""
                  : !waited ? ", mostly on a CPU in the kernel"
                  : fetched ? ", mostly waiting for storage"
                            : ", mostly waiting for the file system");
    return share < BOUND_SHARE ? "partly" : syncs ? "syncs" : "file-io";
}

static const char *judge(const struct results *results, struct buffer *text)
{
    const uint64_t *parts = results->time.parts;
    double clock = (double)results->tally->duration * (double)MAX(results->tally->traces, 1);
    double io = (double)parts[PART_FILE_IO] + (double)parts[PART_SYNCS];
    double working = io + (double)parts[PART_COMPUTING];
    double delayed = (double)parts[PART_CPU_WAIT] + (double)parts[PART_TRACER];
    double idle = clock - working - delayed; /* No thread had anything to do, at the least. */
    double share = working > 0 ? io / working : 0;
    if (working + MAX(idle, 0) < SHORTEST_JUDGED_RUN) {
        buffer_add_string(text, "It did too little to say whether I/O bounds it.");
        return NULL;
    }
    if (idle > PARTLY_SHARE * (idle + working) && share < BOUND_SHARE &&
        has_unseen_io(results, idle)) {
        buffer_format(text,
                      "May be bound by I/O that no read or write shows, such as page faults: it "
                      "waited outside them for %s of the run, while storage was in use.",
                      human_share(idle / clock).text);
        return NULL;
    }
    if (idle <= working + delayed)
        return judge_working_time(&results->time, share, text);
    if (share >= BOUND_SHARE && io >= PARTLY_SHARE / 2 * clock) {
        buffer_format(
            text,
            "Partly bound by I/O: file I/O and syncs took %s of its working time, but for "
            "at least %s of the run it waited for something else, such as a socket.",
            human_share(share).text, human_share(idle / clock).text);
        return "partly";
    }
    buffer_format(text,
                  "Not bound by file I/O: for at least %s of the run it waited for something else, "
                  "such as a pipe, a socket or a timer.",
                  human_share(idle / clock).text);
    if (share >= PARTLY_SHARE && working >= SHORTEST_JUDGED_RUN)
        buffer_format(text, " File I/O and syncs took %s of its working time.",
                      human_share(share).text);
    return "waiting";
}

static void judge_without_cpu(const struct results *results, struct buffer *text)
{
    const struct tally *tally = results->tally;
    uint64_t io = add_capped(results->time.parts[PART_FILE_IO], results->time.parts[PART_SYNCS]);
    if (!results->timed)
        buffer_add_string(text, "The trace has no durations, so it cannot tell whether I/O bounds "
                                "the program; strace -T records them.");
    else if (!tally->has_times || tally->duration < SHORTEST_JUDGED_RUN || tally->unknown_bytes)
        buffer_format(text,
                      "File I/O and syncs took %s; the trace cannot tell whether they bound "
                      "the program.",
                      human_time(io).text);
    else
        buffer_format(text, "%s by file I/O: with syncs, it took %s in a run of %s.",
                      (double)io < PARTLY_SHARE * (double)tally->duration ? "Not bound"
                                                                          : "May be bound",
                      human_time(io).text, human_time(tally->duration).text);
}

static bool reads_through_fuse(const struct results *results)
{
    for (size_t i = 0; i < results->files.count; i++)
        if (results->files.items[i].file->identity.filesystem == FUSE_SUPER_MAGIC &&
            results->files.items[i].totals->traffic.bytes[0])
            return true;
    return false;
}

static void describe_storage(const struct results *results, struct buffer *text)
{
    uint64_t fetched = results->time.storage_bytes[0], read = results->tally->stored.bytes[0];
    bool fuse = reads_through_fuse(results);
    if (!results->time.has_storage || (!fetched && !read))
        return;
    if (!fetched)
        buffer_format(text, "Nothing came from storage%s", fuse ? "" : ": it was all in memory");
    else
        buffer_format(text, "%s came from storage%s", human_bytes(fetched).text,
                      has_selection(results->tally->options) ? ", for all files"
                      : fetched > read + read / 8 ? ", with readahead, mapped pages and metadata"
                                                  : "");
    buffer_add_string(text, fuse ? ", not counting what a FUSE server fetched." : ".");
}

static void describe_trust(const struct results *results, struct buffer *text)
{
    if (results->tally->source == SOURCE_LOG && results->timed)
        buffer_add_string(text, "A log's times include strace's delay, so findings are costed by "
                                "a model of each call.");
    else if (results->rule.trust == CLOCK_BUSY)
        buffer_add_string(text, "Waits for a CPU blur the times of calls, so those that stopped or "
                                "stalled are timed by a model, such as 1 us for a lookup.");
    else if (results->modelled)
        buffer_add_string(text, "Calls too short to time across a stop are timed by a model, such "
                                "as 1 us for a lookup.");
}

void results_add_verdict(struct results *results)
{
    struct buffer text = {0};
    if (results->time.has_cpu)
        results->bound = judge(results, &text);
    else if (results->tally->source != SOURCE_BLOCKS)
        judge_without_cpu(results, &text);
    results->verdict = results_keep(results, &text);
    describe_storage(results, &text);
    results->storage_note = results_keep(results, &text);
    describe_trust(results, &text);
    results->time_note = results_keep(results, &text);
}
