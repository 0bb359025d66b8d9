/*
 * Files and their names on one machine.
 *
 * A file is a device and inode for one lifetime. Where no inode is known it is whatever its path
 * names. A link ties a file to a path, as the kernel's dentry does: a rename moves the link, so
 * open files and working directories follow it. Files, links and paths last until the end.
 */
#pragma once

#include "analysis/model/paths.h"
#include "stctrace/event.h"

enum file_type {
    FILE_UNKNOWN, /* A descriptor of which a log says nothing. */
    FILE_REGULAR,
    FILE_BLOCK_DEVICE,
    FILE_DIRECTORY,
    FILE_SYMLINK,
    FILE_PIPE,
    FILE_SOCKET,
    FILE_TERMINAL,
    FILE_DEVICE,
    FILE_PROC,
    FILE_SYS,
    FILE_MEMFD,
    FILE_SHM,
    FILE_ANONYMOUS, /* An eventfd, an epoll set and the like. */
    FILE_TYPE_COUNT
};

enum file_fate { FATE_KEPT, FATE_RENAMED, FATE_REMOVED };

struct link {
    struct file *file;
    struct path *path;
    struct link *next;  /* Of the same file. */
    const char *target; /* Of a symbolic link. */
    bool removed;       /* It is a former name. */
};

struct file {
    uint32_t id; /* From 1, in order of first use. It is 0 for a file that was only looked at. */
    enum file_type type;
    uint64_t size;        /* A lower bound unless `size_known`. */
    uint64_t former_size; /* The greatest that it had before a call made it shorter. */
    uint64_t changed_at;  /* The model's clock when a call last wrote to it or resized it. */
    uint32_t writers;     /* Such calls that are in flight. */
    bool size_known;
    bool accessed;
    bool is_code;  /* Some of it was mapped to be executed. */
    bool created;  /* By a traced call. */
    bool nameless; /* Its name is one that the model made up. */
    bool pooled;   /* It stands for many pipes or sockets. */
    enum file_fate fate;
    uint16_t mount_namespace; /* That of its first open. The first task's is 0. */
    uint32_t open_files;
    uint64_t opens;
    int64_t created_time, fate_time;
    struct link *name, *links; /* The one that it goes by, and all of them. */
    const char *peer_address;  /* Of a socket, as in SLOT_PEER; or NULL. */
    struct file *peer;         /* The other end of a socket pair. */
    const struct machine *machine;
    struct file_identity identity; /* But for its size. */
};

struct machine {
    char *name;
    struct paths paths;
    struct map by_inode;
    struct map namespaces; /* Numbers the mount namespaces, by inode where that is known. */
    size_t renames, paths_moved, paths_copied;
    struct arena arena;
};

/* What one event shows of a file. */
struct sighting {
    struct path *path;
    const struct file_identity *identity; /* May be NULL. */
    bool deleted;                         /* The path no longer names it. */
    bool fresh;                           /* The call created it. */
};

const char *file_type_name(enum file_type type);

/* Works the type out from the identity and, where that is silent, from the name. */
void file_classify(struct file *file);

/* Whether the file makes block references. */
static inline bool file_is_storage(const struct file *file)
{
    return file->type == FILE_REGULAR || file->type == FILE_BLOCK_DEVICE;
}

static inline bool file_has_offsets(const struct file *file)
{
    return file_is_storage(file) || file->type == FILE_MEMFD || file->type == FILE_SHM ||
           file->type == FILE_PROC || file->type == FILE_SYS;
}

static inline uint64_t file_greatest_size(const struct file *file)
{
    return MAX(file->size, file->former_size);
}

static inline struct link *path_link(const struct path *path)
{
    return path->link && !path->link->removed ? path->link : NULL;
}

/* Whether its path alone would not tell it from a file of another mount namespace. */
static inline bool file_has_namesake(const struct file *file)
{
    return file->name->path->opened_in == SEVERAL_NAMESPACES;
}

static inline bool identity_has(const struct file_identity *identity, uint64_t fields)
{
    return identity && (identity->known & fields) == fields;
}

/* Finds or makes the file that was seen, and returns its link at that path. */
struct link *files_identify(struct machine *machine, const struct sighting *sighting);

/* The known file with the sighting's inode, unless the number has since been reused. */
struct file *files_by_inode(const struct machine *machine, const struct sighting *sighting);

/* Whether the identity is that of some other file. */
bool file_contradicts(const struct file *file, const struct file_identity *identity);
void file_learn(struct machine *machine, struct file *file, const struct file_identity *identity);

/* `young` has had no accesses, and has turned out to be `old` under another name. */
void files_merge(struct file *young, struct file *old);

struct link *link_add(struct machine *machine, struct file *file, struct path *path, bool removed);
void link_remove(struct link *link, int64_t time);

/* Moves the link alone. `renamed` is false if its old name was only the model's guess. */
void link_move(struct machine *machine, struct link *link, struct path *to, bool renamed);

/* Moves what `from` and the paths below it name. */
enum move_kind { MOVE_RENAME, MOVE_EXCHANGE, MOVE_CORRECTION };
void files_move(struct machine *machine, struct path *from, struct path *to, enum move_kind kind);

void machine_free(struct machine *machine);
