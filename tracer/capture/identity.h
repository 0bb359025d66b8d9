/* Names and identities of a task's files, asked of the kernel through /proc. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "stctrace/system.h"
#include "tracer/capture/state.h"

/* Where an attachment goes. */
struct destination {
    struct event_builder *builder;
    int slot;
    uint32_t index;
};

/* Attaches both; returns false, with errno set, if the descriptor cannot be seen. */
bool identify_descriptor(struct capture *capture, pid_t tid, int fd, struct destination place);

/* Attaches only the name. AT_FDCWD is the working directory. */
bool name_descriptor(pid_t tid, int fd, struct destination place);

/* Attaches the absolute name for `path`, and the identity of the file if there is one. */
void identify_path(struct capture *capture, pid_t tid, int dirfd, const char *path, bool follow,
                   struct destination place);

/* The same, quicker, for a resolved name. False unless it leads us to just this inode too. */
bool identify_inode(struct capture *capture, pid_t tid, const char *name, uint64_t device,
                    uint64_t inode, struct destination place);

/* In /proc, a removed file's name ends in " (deleted)". */
enum name_form { NAME_AS_IN_PROC, NAME_OF_PRESENT, NAME_OF_REMOVED };

/* A name, and what the file is. Either may be NULL. */
struct found_file {
    const char *name;
    size_t name_length;
    struct file_identity *identity;
    enum name_form form;
};

/* For facts that were gathered elsewhere. A pipe or a socket needs no name. */
void attach_found_file(struct capture *capture, pid_t tid, struct found_file file,
                       struct destination place);

union handle_room {
    struct file_handle handle;
    char bytes[sizeof(struct file_handle) + MAX_HANDLE_SZ];
};

/* The flags for name_to_handle_at that give a handle on the most file systems. */
int identity_handle_flags(void);

/* For a source whose generations are the kernel's own numbers, which no handle's hash matches. */
void identity_forgo_handles(void);

/* A file that was born before this second needs no handle: any heir to its inode is younger. */
int64_t identity_settled_before(void);

/* `handle` may be NULL. */
struct file_identity identity_of_file(const struct statx *status, const struct file_handle *handle);
