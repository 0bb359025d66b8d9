/* What the console's commands do. */
#pragma once

#include "tracer/capture/state.h"

struct session {
    struct probes *probes;
    FILE *output;
    int64_t pause_until; /* No command is read before this time. */
    bool over;           /* Nor any at all. */
    int64_t leave_at;    /* When to stop waiting for a command that was told to end, or 0. */
};

/* Ends with NULL. */
extern const char *const command_names[];

void commands_run(struct session *session, char *line);
void commands_quit(struct session *session);
