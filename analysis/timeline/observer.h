/* What the timeline and CTF both add to an event: a time for certain, and the file of a call. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/descriptor_lookup.h"
#include "stctrace/map.h"

enum { NOT_KNOWN = -1 };

/* Valid until the next event. */
struct observation {
    int64_t time;     /* Never negative, and time + duration never overflows. */
    int64_t duration; /* This and the next three may be NOT_KNOWN. */
    int64_t fd, offset, length;
    uint64_t bytes;     /* Read, written or copied. */
    const char *file;   /* "" if there is none, or it is not known. */
    const char *target; /* The second file of a copy, a rename or a link; else "". */
    const char *error;  /* "" unless the call failed. */
};

struct observer {
    struct descriptor_lookup *lookup;
    struct map entered; /* The files of calls in progress, by task_key(). */
    struct buffer file, target;
    char error[24];
    int64_t clock;
    bool timed; /* Until an event has a time, calls are laid end to end. */
};

static inline uint64_t task_key(uint32_t host, int64_t id)
{
    return (uint64_t)host << 32 | (uint32_t)id;
}

void observer_init(struct observer *observer);
void observer_free(struct observer *observer);
void observer_needs(struct observer *observer, struct needs *needs);

/* Call it for every event, in order. */
struct observation observe(struct observer *observer, const struct event *event);

/* "read", or "syscall" for a call that has no name. */
const char *call_name(enum call_id call);

/* Appends the words of the event's command line with spaces between, cut after `limit` bytes. */
void add_command_line(struct buffer *out, const struct event *event, size_t limit);

/* The event's string in this slot, or "". */
const char *text_at(const struct event *event, int slot);

struct signal_name {
    char text[32];
};

struct signal_name name_signal(int64_t number);
