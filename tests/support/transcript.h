/* A sink that writes each event as one line of text, for tests of sources. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/sink.h"

/*
 * A line is "[HOST:]TID[/PID] [@TIME] WHAT [<DURATION>] ATTACHMENTS". An argument that is not known
 * is "_", and an attachment is TYPE SLOT[.INDEX]=VALUE, as in "name0=/d/a".
 */
struct transcript {
    struct sink sink;
    struct needs needs;
    struct buffer text;
};

/* It needs the analysed calls. */
struct transcript transcript_start(void);

/* Makes it need every call, with its text and stack. */
void transcript_need_everything(struct transcript *transcript);
