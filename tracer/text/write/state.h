/*
 * What the parts of the listing share. listing.c decides what is shown and where; a notation
 * (lines.c or json_lines.c) writes it.
 */
#pragma once

#include "stctrace/map.h"
#include "tracer/abi/transfers.h"
#include "tracer/text/write/call.h"
#include "tracer/text/write/listing.h"
#include "tracer/text/write/stream.h"
#include "tracer/text/write/summary.h"

/* A task whose calls are shown. */
struct listed_task {
    int32_t tid;
    char name[16]; /* For -Y. */
    enum abi abi;
    enum call_id last_call; /* What restart_syscall resumes. */
    uint32_t last_number;
    bool selected;   /* Its call in progress passed the filters on entry. */
    bool half_shown; /* The first half of that call has been written. */
    bool line_open;  /* Nothing has been written since. */
    size_t column;
    struct stream *stream;
};

struct listing {
    struct sink sink;
    const struct listing_options *options;
    const struct notation *notation;
    struct decoding_style style;
    size_t result_column;
    unsigned hidden_notices;
    bool coloured, separately, started;
    enum source_kind source;
    int64_t utc_offset;

    struct stream stream;
    struct failure failure;
    struct map tasks;
    struct map used_files;         /* With -ff, the ids that have a file: a reused one appends. */
    struct listed_task *open_line; /* The task whose first half ends the shared stream. */
    size_t listed_calls;
    bool satisfied; /* It has listed as many as --syscall-limit allows. */
    struct summary *summary;

    /* A process that was attached to, while its threads are still being counted. */
    int32_t attached_pid;
    int attached_threads;

    bool has_previous_time;
    int64_t previous_time;
    struct buffer text; /* Scratch. */
    struct printer printer;
};

/* How the things that are shown get written. Each takes an event of the matching kind. */
struct notation {
    void (*entry)(struct listing *, struct listed_task *, const struct event *); /* May be NULL. */
    void (*call)(struct listing *, struct listed_task *, const struct event *);
    void (*signal)(struct listing *, struct listed_task *, const struct event *);
    void (*exit)(struct listing *, struct listed_task *, const struct event *);
    void (*superseded)(struct listing *, struct listed_task *, const struct event *);
    void (*probe)(struct listing *, struct listed_task *, const struct event *);
    void (*request)(struct listing *, struct listed_task *, const struct event *);
};

extern const struct notation strace_notation, json_notation;

/* needs.c */
bool listing_names_files(const struct listing_options *options);
void listing_add_needs(struct sink *sink, struct needs *needs);

static inline bool prints_lines(const struct listing *listing)
{
    return listing->options->summary != SUMMARY_ONLY;
}

/* Under strace's name, the text is strace's. */
static inline bool shows_requests(const struct listing *listing)
{
    return prints_lines(listing) && !listing->options->only_straces_lines &&
           !call_set_has(&listing->options->selection.hidden_calls[ABI_X86_64],
                         CALL_io_uring_enter);
}

/* Ends a task's first half with this text and a newline, if its line is still open. */
void listing_end_line(struct listing *listing, struct listed_task *task, const char *ending);

static inline bool shows_dump(const struct listing *listing, const struct event *call)
{
    return is_dumped(call, &listing->options->dumped_reads, &listing->options->dumped_writes);
}

static inline bool is_frame_limit(const struct listing *listing, size_t count)
{
    return count && count == listing->options->frame_limit;
}

/* The first frame to show, from `frame` outwards. Those inlined are for --stack-trace=source. */
static inline const struct frame *shown_frame(const struct listing *listing,
                                              const struct frame *frame)
{
    while (frame && frame->inlined && listing->options->stacks < 2)
        frame = frame->caller;
    return frame;
}

/* A probe asks for its own stack. Those of calls may have been taken for the report alone. */
static inline const struct frame *shown_stack(const struct listing *listing,
                                              const struct event *event)
{
    bool shown = listing->options->stacks || event->kind == EVENT_PROBE;
    return shown ? shown_frame(listing, listing->style.effect->stack) : NULL;
}
