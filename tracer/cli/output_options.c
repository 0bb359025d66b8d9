/* The options that ask for an output other than the listing, or shape the analysis. */
#include "tracer/cli/options.h"

static const struct option_spec specs[] = {
    {"out", 0, "DIR", "the report folder (stctrace-NAME-DATE-TIME)", SETS_TEXT(analysis.folder)},
    {"title", 0, "TEXT", "the title of the report and figures", SETS_TEXT(analysis.title)},
    {"include", 0, "GLOB", "count only these files; repeatable", ADDS_TEXT(analysis.includes)},
    {"exclude", 0, "GLOB", "do not count these files; repeatable", ADDS_TEXT(analysis.excludes)},
    {"blocksize", 0, "SIZE", "a power of two from 512 (4KiB)", SETS_TEXT(analysis.block_size)},
    {"policies", 0, "LIST:lru lfu mru clock-pro cacheus fifo clock arc lirs s3fifo sieve opt",
     "cache policies to simulate (all)", SETS_TEXT(analysis.policies)},
    {"cache-sizes", 0, "LIST", "as blocks, bytes or shares: 2000,64MiB,10%",
     SETS_TEXT(analysis.cache_sizes)},
    {"exact", 0, NULL, "never sample in the cache simulation", SETS_FLAG(analysis.exact)},
    {"tables", 0, NULL, "also write the per-event tables", SETS_FLAG(analysis.tables)},
    {"figures", 0, "png|svg|pdf:png svg pdf", "also write the figures as files",
     SETS_TEXT(analysis.figures)},
    {"stacks", 0, NULL, "attribute I/O to call stacks", SETS_FLAG(analysis.stacks)},
    {"touches", 0, NULL, "find exactly which mapped pages are used", SETS_FLAG(analysis.touches)},
    {"network", 0, NULL, "count send, recv and connections too", SETS_FLAG(analysis.network)},
    {"top", 0, NULL, "a live view of each second's I/O", SETS_FLAG(top)},
    {"fail-if", 0, "'KEY>VALUE'",
     "status 3 if so in summary.json; repeatable.\nVALUE is as 100, 4M, 2s, or with --compare +10%",
     ADDS_TEXT(limits)},
    {"record", 0, "FILE", "events for --replay; %p is the pid, %h the host", SETS_TEXT(recording)},
    {"timeline", 0, "FILE", "Chrome trace JSON; gzipped if FILE ends in .gz", SETS_TEXT(timeline)},
    {"ctf", 0, "DIR", "Common Trace Format 1.8", SETS_TEXT(ctf)},
    {"manifest", 0, "FILE", "inputs and outputs as JSON; a depfile if FILE ends in .d",
     SETS_TEXT(manifest)},
    {"export-refs", 0, "FILE", "block references for libCacheSim",
     SETS_TEXT(analysis.references_export)},
    {"export-fio", 0, "FILE", "an iolog that fio replays", SETS_TEXT(analysis.fio_export)},
};

const struct option_group output_options = {"Report and other outputs", specs, COUNT_OF(specs)};
