/*
 * The one table of system calls; its rows are in syscalls.def.
 *
 * A row lists the arguments as strace prints them, not as registers hold them: a 64-bit offset
 * is one argument on every machine. An argument's kind drives capture, printing and parsing. Its
 * role lets the model ask for "the offset" without knowing the call.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ARGUMENTS = 6 };

/* Recordings store these values: add to the end. */
enum abi { ABI_X86_64, ABI_I386, ABI_X32, ABI_AARCH64, ABI_ARM, ABI_COUNT };

/* The same on every architecture, but not in every version: files store names instead. */
enum call_id {
    CALL_UNKNOWN,
#define CALL(name, ...) CALL_##name,
#include "stctrace/syscalls.def"
#undef CALL
    CALL_COUNT
};

enum call_class {
    CLASS_ANALYSED = 1 << 0, /* The report counts it; see event_is_analysed(). */
    CLASS_FILE = 1 << 1,
    CLASS_DESC = 1 << 2,
    CLASS_MEMORY = 1 << 3,
    CLASS_PROCESS = 1 << 4,
    CLASS_NETWORK = 1 << 5,
    CLASS_SIGNAL = 1 << 6,
    CLASS_IPC = 1 << 7,
    CLASS_CREDS = 1 << 8,
    CLASS_CLOCK = 1 << 9,
    CLASS_PURE = 1 << 10,
    CLASS_STAT = 1 << 11,
    CLASS_LSTAT = 1 << 12,
    CLASS_FSTAT = 1 << 13,
    CLASS_ANY_STAT = 1 << 14,
    CLASS_STATFS = 1 << 15,
    CLASS_FSTATFS = 1 << 16,
    CLASS_ANY_STATFS = 1 << 17,
};

/* What the call does to the model. */
enum operation {
    OP_NONE,
    OP_READ,           /* FD; at OFFSET if the row has one and it is not -1; FLAGS are RWF_*. */
    OP_WRITE,          /* The same. */
    OP_COPY,           /* From FD at OFFSET_POINTER to FD2 at OFFSET2_POINTER. */
    OP_SEEK,           /* FD, OFFSET, WHENCE; the position is the result, or at RESULT_POINTER. */
    OP_OPEN,           /* DIR, PATH; FLAGS or FLAGS_POINTER, and creat's flags if it has neither. */
    OP_NEW_FD,         /* Returns a descriptor that has no path; its name is that of the call. */
    OP_NEW_FD_PAIR,    /* FD_PAIR, FLAGS. */
    OP_CLOSE,          /* FD. */
    OP_CLOSE_RANGE,    /* From VALUE to VALUE2; FLAGS. */
    OP_DUP,            /* FD to the result; FLAGS. */
    OP_FCNTL,          /* FD, COMMAND, VALUE. */
    OP_IOCTL,          /* FD, COMMAND, VALUE; see ATTACH_WORDS for FICLONERANGE. */
    OP_STAT,           /* FD, or DIR and PATH; STAT. */
    OP_LOOKUP,         /* DIR, PATH. */
    OP_LIST,           /* FD. */
    OP_MAP,            /* LENGTH, PROTECTION, FLAGS, FD, OFFSET in bytes. */
    OP_UNMAP,          /* ADDRESS, LENGTH. */
    OP_REMAP,          /* ADDRESS, LENGTH to the result, LENGTH2; FLAGS. */
    OP_SYNC_MAP,       /* ADDRESS, LENGTH, FLAGS. */
    OP_SYNC,           /* FD. */
    OP_TRUNCATE,       /* FD or PATH; LENGTH. */
    OP_ALLOCATE,       /* FD, FLAGS, OFFSET, LENGTH. */
    OP_RENAME,         /* DIR, PATH to DIR2, PATH2; FLAGS. */
    OP_LINK,           /* The same. */
    OP_SYMLINK,        /* DIR2, PATH2 comes to hold the text of PATH. */
    OP_UNLINK,         /* DIR, PATH. */
    OP_MAKE_NODE,      /* DIR, PATH: a directory, a FIFO or a device. */
    OP_SET_ATTRIBUTES, /* FD, or DIR and PATH: the mode, owner or times. */
    OP_CHDIR,          /* FD or PATH. */
    OP_SPAWN,          /* FLAGS or FLAGS_POINTER. EVENT_TASK is what creates the task. */
    OP_EXEC,           /* DIR, PATH, ARGV. EVENT_EXEC is what replaces the program. */
    OP_UNSHARE,        /* FLAGS. */
    OP_ASYNC_SETUP,    /* Makes, changes or ends a queue of requests. */
    OP_SEND_FDS,       /* FD, MESSAGE. Only logs tell; the tracer sends EVENT_DESCRIPTOR instead. */
    OP_RECEIVE_FDS,    /* The same. */
    OP_QUEUE,          /* Submits requests, or waits for them. */

    /* Like the two that pass descriptors, these move or name data only if they are CALL_COUNTED. */
    OP_SEND,    /* FD, LENGTH. */
    OP_RECEIVE, /* FD, LENGTH, FLAGS. */
    OP_CONNECT, /* FD; a string at SLOT_PEER. */
    OP_ACCEPT,  /* FLAGS; the same. */
};

enum role {
    ROLE_NONE,
    ROLE_FD,
    ROLE_FD2,
    ROLE_DIR, /* A descriptor or AT_FDCWD. A row with a PATH and no DIR means AT_FDCWD. */
    ROLE_DIR2,
    ROLE_PATH, /* Has ATTACH_STRING. */
    ROLE_PATH2,
    ROLE_OFFSET,
    ROLE_OFFSET_POINTER, /* Has ATTACH_WORDS unless it is NULL: the offset on entry. */
    ROLE_OFFSET2_POINTER,
    ROLE_RESULT_POINTER, /* Has ATTACH_WORDS: the position on exit. */
    ROLE_LENGTH,
    ROLE_LENGTH2,
    ROLE_FLAGS,
    ROLE_FLAGS_POINTER, /* Has ATTACH_WORDS: the flags of an open_how or a clone_args. */
    ROLE_WHENCE,
    ROLE_ADDRESS,
    ROLE_PROTECTION,
    ROLE_COMMAND,
    ROLE_VALUE,
    ROLE_VALUE2,
    ROLE_STAT,    /* Has ATTACH_IDENTITY. */
    ROLE_FD_PAIR, /* Has ATTACH_WORDS, two; and ATTACH_NAME and ATTACH_IDENTITY at index 0, 1. */
    ROLE_ARGV,
    ROLE_MESSAGE, /* Has ATTACH_WORDS, one for each descriptor passed, and ATTACH_NAME by index. */
    ROLE_COUNT
};

/* Signed kinds are sign-extended to 64 bits in an event, and the others zero-extended. */
enum argument_kind {
    ARG_INT,
    ARG_UINT,
    ARG_LONG,
    ARG_ULONG,
    ARG_INT64,       /* Two registers on a 32-bit machine. */
    ARG_SPLIT_INT64, /* Two registers on every machine, as in preadv. */
    ARG_PAGES,       /* In 4096-byte units in the register, and in bytes in an event. */
    ARG_FD,
    ARG_DIRFD,
    ARG_ADDRESS, /* A pointer that nobody follows. */
    ARG_PATH,
    ARG_STRING,
    ARG_BUFFER_IN,  /* Bytes for the kernel. */
    ARG_BUFFER_OUT, /* Bytes from the kernel. */
    ARG_POINTER,    /* To a structure or an array. */
};

enum result_kind { RESULT_NUMBER, RESULT_FD, RESULT_ADDRESS, RESULT_PID, RESULT_NEVER };

struct argument {
    const char *name;
    enum argument_kind kind;
    enum role role;
};

struct syscall {
    const char *name;
    unsigned classes;
    enum operation operation;
    enum result_kind result;
    int argument_count;
    struct argument arguments[MAX_ARGUMENTS];
    int8_t slot_of_role[ROLE_COUNT]; /* -1 where no argument has the role. */
};

extern const struct syscall *const syscall_table; /* Indexed by call_id. */

static inline const struct syscall *syscall_row(enum call_id call)
{
    return &syscall_table[call];
}

static inline bool is_mapping_call(enum call_id call)
{
    enum operation operation = syscall_row(call)->operation;
    return operation == OP_MAP || operation == OP_UNMAP || operation == OP_REMAP;
}

static inline bool is_socket_call(enum call_id call)
{
    enum operation operation = syscall_row(call)->operation;
    return operation == OP_SEND_FDS || operation == OP_RECEIVE_FDS ||
           (operation >= OP_SEND && operation <= OP_ACCEPT);
}

/* Its result counts messages. Their bytes are ATTACH_WORDS at SLOT_RESULT. */
static inline bool is_batch_of_messages(enum call_id call)
{
    return call == CALL_sendmmsg || call == CALL_recvmmsg || call == CALL_recvmmsg_time64;
}

/* CALL_UNKNOWN if the table has no such call. */
enum call_id syscall_by_name(const char *name, size_t length);

/* An x32 call has this bit in its number. */
enum { X32_CALL_BIT = 0x40000000 };

/* "ENOENT", also for the kernel's restart codes; NULL for a number with no name. */
const char *errno_name(int error);
const char *errno_meaning(int error); /* In the C library's words. */

/* "SIGINT", "SIGRT_2"; NULL for a number that is no signal. */
const char *signal_name(int64_t number);

struct call_set {
    uint64_t words[(CALL_COUNT + 63) / 64];
};

static inline void call_set_add(struct call_set *set, enum call_id call)
{
    set->words[call / 64] |= UINT64_C(1) << (call % 64);
}

static inline bool call_set_has(const struct call_set *set, enum call_id call)
{
    return set->words[call / 64] >> (call % 64) & 1;
}

static inline size_t call_set_count(const struct call_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof set->words / sizeof set->words[0]; i++)
        count += (size_t)__builtin_popcountll(set->words[i]);
    return count;
}

static inline void call_set_merge(struct call_set *set, const struct call_set *other)
{
    for (size_t i = 0; i < sizeof set->words / sizeof set->words[0]; i++)
        set->words[i] |= other->words[i];
}
