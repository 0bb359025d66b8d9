/* What the timeline and CTF both show of an event, with a time for certain. */
#pragma once

#include "stctrace/sink.h"
#include "stctrace/text.h"

enum { NOT_KNOWN = -1 };

enum { SAMPLE_WORDS = sizeof(struct process_sample) / sizeof(uint64_t) };

/* The fields of a struct process_sample, in order, with their names in CTF and on a timeline. */
struct sample_field {
    const char *name;
    const char *counter, *series; /* Neighbours with one counter are drawn together. */
    bool is_time;
};

extern const struct sample_field sample_fields[SAMPLE_WORDS];

/* Valid until the next event. */
struct observation {
    int64_t time;     /* Never negative, and time + duration never overflows. */
    int64_t duration; /* This and the next three may be NOT_KNOWN. */
    int64_t fd, offset, length;
    uint64_t bytes;     /* Read, written or copied. */
    const char *file;   /* "" if there is none, or it is not known. */
    const char *target; /* The second file of a copy, a rename or a link; else "". */
    const char *error;  /* "" unless the call failed. */
    const char *signal;
};

/* All zeros is ready for use. */
struct observer {
    struct buffer file, target;
    char unnamed[32]; /* An error or a signal that has only a number. */
    int64_t clock;
    bool timed; /* Until an event has a time, calls are laid end to end. */
};

void observer_free(struct observer *observer);
void observer_needs(struct sink *sink, struct needs *needs);

/* Call it for every event, in order. */
struct observation observe_event(struct observer *observer, const struct event *event,
                                 const struct effect *effect);

/* The state of an EVENT_SCHEDULE, the operation of an EVENT_DISK, or the cause of an EVENT_FAULT.
 */
const char *kernel_event_name(const struct event *event);

/* "read", or "syscall" for a call that has no name. */
const char *call_name(enum call_id call);

/* Appends the event's command line, cut after `limit` bytes. */
void add_command_line(struct buffer *out, const struct event *event, size_t limit);
