/* One thing on the timeline, in a form that can still be merged, and its Chrome trace JSON. */
#pragma once

#include "analysis/timeline/observer.h"
#include "stctrace/buffer.h"

enum item_kind {
    ITEM_CALL,     /* Texts: the file, the second file, the error. */
    ITEM_REQUEST,  /* The same. Those of one task may overlap. */
    ITEM_BLOCK,    /* Its number is the result. */
    ITEM_SCHEDULE, /* Texts: the state. Its CPU is the result. */
    ITEM_DISK,     /* Texts: the file, the operation, the device. The result is its offset there. */
    ITEM_FAULT,    /* Texts: the file, the cause. The result is its address. */
    ITEM_SIGNAL,   /* Texts: the name. */
    ITEM_PROBE,    /* Texts: the label, the captures, and the function if it spans one. */
    ITEM_SAMPLE,   /* A later one replaces an earlier one. */
    ITEM_RESIDENCY, /* The same. Texts: the file. */
    ITEM_FIXED,     /* Never merged. Texts: finished JSON. */
};

enum { ITEM_TEXTS = 3 };

struct track {
    int64_t pid, tid;
};

struct timeline_item {
    enum item_kind kind;
    struct track track;
    int64_t start, end; /* Nanoseconds since the trace began. */
    uint64_t count;     /* More than 1 for a run. */
    union {
        struct {
            enum call_id id; /* CALL_COUNT for a run of different calls. */
            bool has_result;
            int64_t result, fd, offset, length;
            uint64_t bytes, errors, busy_time, request_id;
        } call;
        uint64_t words[SAMPLE_WORDS];
    };
    size_t json_size;              /* 0 until it has been measured. */
    const char *texts[ITEM_TEXTS]; /* NULL is the same as "". */
};

/* Adds the item that follows a run to it. The run's texts are only ever dropped. */
void item_merge(struct timeline_item *run, const struct timeline_item *next);

/* Each event that these append begins with a comma. */
void item_render(struct buffer *out, const struct timeline_item *item);

/* The track beside a thread's own, for its time on and off a CPU. */
static inline struct track schedule_track(struct track thread)
{
    return (struct track){thread.pid, thread.tid + (1 << 30)};
}

void render_track_name(struct buffer *out, const char *kind, struct track track, const char *name);
void render_note(struct buffer *out, int64_t time, const char *text);

struct arrow_end {
    struct track track;
    int64_t time;
    const char *label;
};

void render_arrow(struct buffer *out, const char *name, uint64_t id, const struct arrow_end *from,
                  const struct arrow_end *to);
