/* Who is on the other side of a wait. Each adds a phrase, or nothing if it cannot tell. */
#pragma once

#include "stctrace/arena.h"
#include "tracer/waits/sleeper.h"

struct counted_descriptor {
    pid_t pid;
    int fd;
    const char *name;
};

struct counted_process {
    pid_t pid, parent;
};

/* The descriptors and the parents of all processes that we may look at, each read at first use. */
struct process_census {
    bool has_descriptors, has_parents;
    ARRAY(struct counted_descriptor) descriptors;
    ARRAY(struct counted_process) processes;
    struct arena names;
};

void census_free(struct process_census *census);

/* `name` is the descriptor's, as /proc gives it. */
void name_lock_holders(struct process_census *census, const struct sleeper *sleeper, int fd,
                       const char *name, struct buffer *out);
void name_pipe_ends(struct process_census *census, const struct sleeper *sleeper, int fd,
                    const char *name, struct buffer *out);
void name_socket_peer(struct process_census *census, uint64_t peer_inode, struct buffer *out);

/* All of the children, unless `id` is positive. It is the id that the sleeper knows. */
void name_children(struct process_census *census, const struct sleeper *sleeper, pid_t id,
                   struct buffer *out);

/* For a futex that is a mutex, or the word that pthread_join waits on. */
void name_futex_owner(const struct sleeper *sleeper, struct buffer *out);
