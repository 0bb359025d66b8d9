/* What a descriptor stands for, for sinks that name files. The model answers. */
#pragma once

#include "stctrace/sink.h"

struct descriptor_facts {
    const char *name; /* As in ATTACH_NAME; valid until the next event. */
    bool deleted;
    struct file_identity identity;
    bool offset_known;
    uint64_t offset, open_flags;
};

/* Put the sink after those that ask it: they then see the state just before each event. */
struct descriptor_lookup {
    struct sink sink;

    /* AT_FDCWD gives the working directory. Returns false if nothing is known. */
    bool (*find)(struct descriptor_lookup *lookup, const struct event *event, int fd,
                 struct descriptor_facts *facts);
};

struct descriptor_lookup *descriptor_lookup_create(void);
