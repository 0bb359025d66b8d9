/* A consumer that writes each event as one line of text, for tests of sources. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/source.h"

/*
 * A line is "[HOST:]TID[/PID] [@TIME] WHAT [<DURATION>] ATTACHMENTS". An argument that is not known
 * is "_", and an attachment is TYPE SLOT[.INDEX]=VALUE, as in "name0=/d/a".
 */
struct transcript {
    struct consumer consumer;
    struct needs needs;
    struct buffer text;
};

enum transcript_needs {
    NEED_ANALYSIS,
    NEED_EVERYTHING, /* Every call, with its text and stack. */
    NEED_BLOCKS,     /* As with --format blocks. */
};

struct transcript transcript_start(enum transcript_needs needs);

/*
 * The transcript of the files, whose names have spaces between them, and "failure: ..." if the
 * replay failed. It lasts until the next call.
 */
const char *replayed(const char *paths, enum transcript_needs needs);
