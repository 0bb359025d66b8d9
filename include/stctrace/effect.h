/*
 * The effect: what the model makes of one event. It is valid until the next event, and what does
 * not apply is 0. The types that are only named here belong to analysis/model.
 */
#pragma once

#include "stctrace/event.h"

enum access_origin { ORIGIN_CALL, ORIGIN_REQUEST, ORIGIN_PAGE };

/* How an access lies to the last of its direction through the same open file. */
enum step { STEP_FIRST, STEP_SEQUENTIAL, STEP_STRIDED, STEP_RANDOM, STEP_COUNT };

/* One range of one file, read or written. An event may make none or thousands. */
struct access {
    struct file *file;
    const struct link *link; /* The name that it was opened by. */
    uint64_t offset, length;
    uint64_t asked;     /* The length that was asked for, or 0 if that is not known. */
    int64_t start, end; /* As the event's times. Those of one task may overlap. */
    int32_t tid;
    int fd; /* -1 if it went through none. */
    enum access_origin origin;
    enum step step;
    bool write;
    bool positioned;  /* It gave an offset, and left the position alone. */
    bool seekable;    /* The offset means something, as it does not in a pipe. */
    bool assumed;     /* The trace does not tell the offset. */
    bool unordered;   /* Another used the same position, or appended, at the same time. */
    bool after_seek;  /* A seek chose the offset. */
    bool appended;    /* The end of the file did. */
    bool synchronous; /* Under O_SYNC or O_DSYNC. */
    bool cloned;      /* The file system shared the range, and no data moved. */
};

static inline bool access_has_offset(const struct access *access)
{
    return access->seekable && !access->assumed;
}

/* Pages of a mapping that may have been used. Nothing says that they were. */
struct page_run {
    struct file *file;
    uint64_t offset, length;
    bool writable;
};

/* One node of the tree of call stacks. It lasts until the end. */
struct frame {
    const struct frame *caller;
    const char *function, *module, *source; /* "" if not known. */
    const char *label;                      /* The function, or else "module+0x1a2b". */
    uint64_t module_offset, function_offset, line;
    uint32_t index; /* In order of appearance, so a caller's is lower. */
    uint32_t depth;
    bool inlined;
};

/* One run of a probed function, from a hit of its probe to the hit of the probe on its return. */
struct activation {
    const char *function;
    uint32_t function_index; /* In order of appearance. */
    uint32_t slot;           /* Tells apart those of one function that one thread is inside. */
    int64_t entered;
    bool returns; /* The hit ends it. Otherwise it begins it. */
};

struct descriptor_facts {
    const char *name; /* As in ATTACH_NAME; valid until the next question. */
    bool deleted;
    bool stored; /* A regular file or a block device. */
    const struct file_identity *identity;
    uint64_t open_flags;
};

struct effect {
    struct model *model;
    struct process *process;
    struct task *task;
    struct open_file *open[2];              /* Behind the call's FD and FD2. */
    struct open_file *made[2];              /* Behind the descriptors that it returned. */
    struct link *subject;                   /* What a call or event with no descriptor was about. */
    uint64_t map_offset, map_length;        /* What it mapped of open[0] or of the subject. */
    const struct closed_descriptor *closed; /* By close_range. */
    size_t closed_count;
    const struct access *accesses;
    size_t access_count;
    const struct page_run *page_runs;
    size_t page_run_count;
    bool awaits_storage; /* The call submits or awaits requests, of which some are on stored files.
                          */
    const struct frame *stack; /* The innermost. */
    const struct activation *activation;

    /* What a descriptor stood for when the call began. AT_FDCWD gives the working directory. */
    bool (*describe)(struct model *model, int fd, struct descriptor_facts *facts);
};

/* False if nothing is known. */
static inline bool effect_describe(const struct effect *effect, int fd,
                                   struct descriptor_facts *facts)
{
    return effect->describe && effect->describe(effect->model, fd, facts);
}
