/*
 * While every processor is busy, analysing an event takes its time from the program. So a burst of
 * events waits here, until a processor is free or too many have come.
 */
#pragma once

#include "stctrace/source.h"

struct backlog;

struct backlog *backlog_create(struct consumer *next);

/* What the source sends to. It cannot be flushed or finished. */
struct consumer *backlog_entrance(struct backlog *backlog);

/* Delivers a few events unless it is `busy`. Returns whether that should be done again at once. */
bool backlog_tick(struct backlog *backlog, bool busy);

/* Each takes NULL. */
void backlog_deliver_all(struct backlog *backlog);
void backlog_destroy(struct backlog *backlog);
