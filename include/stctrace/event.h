/*
 * The event: what every source makes and every sink takes.
 *
 * What a sink may rely on:
 *  - EVENT_START comes first and EVENT_END last, once for each host.
 *  - A task's EVENT_TASK comes before its other events. The clone's EVENT_CALL may come later.
 *  - EVENT_CALL is sent when the call ends, and is complete by itself. If other events of tasks
 * fall inside the call, EVENT_ENTER comes before them: that is the moment at which its descriptors
 * are bound, and at which a close releases its own. Every EVENT_ENTER gets its EVENT_CALL.
 *  - A successful exec is EVENT_ENTER (perhaps), EVENT_EXEC, then EVENT_CALL under the leader's id.
 *  - A request to io_uring or AIO has the form of the call that does the same. EVENT_SUBMIT and
 *    EVENT_REQUEST are its EVENT_ENTER and EVENT_CALL, but those of one task may overlap.
 *  - Flags, errors and signals have their x86-64 values, whichever machine made the call.
 *  - Attachments are borrowed: they last until the sink returns.
 * A log or a recording can be damaged, so a sink has to survive events that break these rules.
 *
 * Recordings store the values of the enums here and the layout of the structures: add to the end.
 * Every payload is made of 64-bit words, so the format needs to know none of them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stctrace/syscall.h"

enum event_kind {
    EVENT_START,       /* start; strings at SLOT_COMMAND (or the log's name) and SLOT_HOST. */
    EVENT_END,         /* end. */
    EVENT_NOTE,        /* A warning about the trace itself: a string at SLOT_MESSAGE. */
    EVENT_TASK,        /* task; if it has no creator, strings at SLOT_COMMAND and SLOT_CWD. */
    EVENT_EXEC,        /* exec; strings at SLOT_COMMAND and SLOT_EXECUTABLE. */
    EVENT_EXIT,        /* exit. */
    EVENT_ENTER,       /* call, args. */
    EVENT_CALL,        /* call, args, result. */
    EVENT_SIGNAL,      /* signal; the 64-bit siginfo_t as ATTACH_MEMORY_IN at SLOT_SUBJECT. */
    EVENT_DESCRIPTOR,  /* descriptor; name and identity at SLOT_SUBJECT. */
    EVENT_MAPPING,     /* mapping, one that no call showed; name and identity at SLOT_SUBJECT. */
    EVENT_SAMPLE,      /* A struct process_sample as ATTACH_WORDS at SLOT_SUBJECT. */
    EVENT_RESIDENCY,   /* residency; name and identity at SLOT_SUBJECT. */
    EVENT_FRAME,       /* frame; strings at SLOT_FUNCTION, SLOT_MODULE and SLOT_SOURCE. */
    EVENT_PROBE,       /* probe; its label at SLOT_SUBJECT. */
    EVENT_BLOCK,       /* block: one reference of a bare block trace. */
    EVENT_THREAD_NAME, /* A string at SLOT_SUBJECT. */
    EVENT_LOST,        /* lost: the source missed events here, of this task or (tid 0) of any. */
    EVENT_USAGE,       /* usage, of a task or (tid 0) the tracer; a new title at SLOT_COMMAND. */
    EVENT_SUBMIT,      /* call, args; a struct request_tag as ATTACH_WORDS at SLOT_SUBJECT. */
    EVENT_REQUEST,     /* The same, and result. It lasts until its completion was seen. */
    EVENT_PAGES,       /* pages; the start and end of each run as ATTACH_WORDS at SLOT_SUBJECT. */
    EVENT_TOUCH,       /* touch: the first read or write of some mapped pages. */
    EVENT_WAIT,        /* wait, of a thread that is blocked in `call` as the trace ends. */
    EVENT_SCHEDULE,    /* schedule: what a thread did for the event's duration. */
    EVENT_DISK,        /* disk; at SLOT_SUBJECT the device's name, and perhaps a file's identity. */
    EVENT_FAULT,       /* fault: a page fault in the program's own code. */
    EVENT_KIND_COUNT
};

enum event_flag {
    /* Bits 0 to 5 are KNOWN_ARGUMENT(slot). A field that is not known is 0. */
    KNOWN_ARGUMENTS = (1 << MAX_ARGUMENTS) - 1,
    KNOWN_TIME = 1 << 6,
    KNOWN_DURATION = 1 << 7,
    KNOWN_RESULT = 1 << 8, /* Clear if the task died, or was let go, inside the call. */
    KNOWN_IP = 1 << 9,
    KNOWN_NUMBER = 1 << 10,
    CALL_WAS_ENTERED = 1 << 11, /* An EVENT_ENTER went before. */
    CALL_UNSTOPPED = 1 << 12,   /* Taken by the fast path: its duration holds no stop. */
    CALL_WITHDRAWN = 1 << 13,   /* A signal came after EVENT_ENTER: the call never ran. */
    CALL_DETACHED = 1 << 14,    /* The tracer left while the call went on. */
    CALL_FRUITLESS = 1 << 15,   /* The task died in it, and it is known to have done nothing. */
    /*
     * The call did not run, and the program got a result that the user chose. A success is kept
     * from the model: the call is FRUITLESS, and its result is ATTACH_WORDS at SLOT_RESULT.
     */
    CALL_INJECTED = 1 << 20,
    CALL_POKED = 1 << 21, /* The tracer wrote to memory that an argument points to. */
    CALL_DELAYED = 1 << 22,
    CALL_METERED = 1 << 26, /* Its struct call_meters is at SLOT_METERS, unless that has no news. */
    KNOWN_CONTENTS = 1 << 23, /* Memory that has no copy here could not be read. */
    CALL_COUNTED = 1 << 16,   /* A socket call that is analysed, as under --network. */
    CALL_ASSUMED = 1 << 17,   /* A request's result was inferred, or may be another's. */
    CALL_UNBOUND = 1 << 18,   /* A request's file is the one that its slot has when it ends. */
};

#define KNOWN_ARGUMENT(slot) (1U << (slot))

enum usage_flag { USAGE_HAS_TIMES = 3 << 0, USAGE_HAS_STORAGE = 3 << 2, USAGE_HAS_STOPS = 3 << 4 };

/* Slots 0 to 5 are the arguments. */
enum slot {
    SLOT_RESULT = MAX_ARGUMENTS,
    SLOT_SUBJECT,
    SLOT_COMMAND, /* The words of a command line, with a NUL between each two. */
    SLOT_EXECUTABLE,
    SLOT_CWD,
    SLOT_HOST,
    SLOT_MESSAGE,
    SLOT_FUNCTION,
    SLOT_MODULE,
    SLOT_SOURCE,
    SLOT_PEER, /* Of a socket: "127.0.0.1:7001", or a path. */
    SLOT_METERS,
};

enum attachment_type {
    /* A path or other text, as the program gave it. */
    ATTACH_STRING,
    /*
     * The kernel's name for a descriptor ("/d/a", "pipe:[7]", "anon_inode:[eventfd]"), with no
     * " (deleted)". Live, every new descriptor has one. On an argument it is strace's -y, and
     * overrules the model. On a PATH of chdir, rename, link, unlink or truncate it is the absolute
     * name with its folders resolved.
     */
    ATTACH_NAME,
    /*
     * A struct file_identity: of a new descriptor, of a STAT argument, or of what a PATH of rename,
     * link, unlink or truncate named on entry.
     */
    ATTACH_IDENTITY,
    /*
     * 64-bit values behind a pointer, as the role says. On the VALUE of FICLONERANGE: source
     * descriptor, source offset, length, target offset.
     */
    ATTACH_WORDS,
    /* What -yy says of a descriptor: "char 1:3", or "TCP:[1.2.3.4:5->6.7.8.9:10]". */
    ATTACH_DETAIL,
    /* The task's memory as it was on entry and on exit, for the listing. */
    ATTACH_MEMORY_IN,
    ATTACH_MEMORY_OUT,
    /* A log's own text for a slot, so that a listing loses nothing that was not decoded. */
    ATTACH_TEXT,
    /* A struct named_process at SLOT_SUBJECT, whose index is an id as the task knows it. */
    ATTACH_PROCESS,
    /* A call's six registers as they were on entry, at SLOT_SUBJECT. */
    ATTACH_REGISTERS,
};

struct named_process {
    int64_t tracers_id; /* In the tracer's pid namespace. */
    char name[16];      /* Empty if the task is gone. */
};

enum attachment_flag {
    ATTACHMENT_TRUNCATED = 1 << 0,
    ATTACHMENT_DELETED = 1 << 1,
    ATTACHMENT_FAULTED = 1 << 2, /* More was wanted of this memory, but could not be read. */
};

struct attachment {
    uint8_t type, slot;
    uint16_t flags;
    uint32_t index; /* Tells apart several of one type in one slot. */
    size_t size;
    const void *data; /* Aligned to 8 bytes, with a NUL after it that `size` does not count. */
};

enum identity_field {
    IDENTITY_DEVICE = 1 << 0,
    IDENTITY_INODE = 1 << 1,
    IDENTITY_GENERATION = 1 << 2,
    IDENTITY_MODE = 1 << 3,
    IDENTITY_SIZE = 1 << 4,
    IDENTITY_LINKS = 1 << 5,
    IDENTITY_RDEV = 1 << 6,
    IDENTITY_FILESYSTEM = 1 << 7,
    IDENTITY_BIRTH = 1 << 8, /* Alone, it means that the file is older than the trace. */
};

struct file_identity {
    uint64_t known; /* identity_field bits. */
    uint64_t device, inode;
    /* Hashes of the file's handle and of its time of birth: they differ when an inode is reused. */
    uint32_t generation, birth;
    uint64_t mode, size, links, rdev;
    uint64_t filesystem; /* statfs's f_type. */
};

/* Totals since the process began, except the sizes. Times are in nanoseconds. */
struct process_sample {
    uint64_t user_time, system_time;
    uint64_t resident_bytes, anonymous_resident_bytes, file_resident_bytes;
    uint64_t anonymous_mapped_bytes, file_mapped_bytes;
    uint64_t minor_faults, major_faults;
    uint64_t voluntary_switches, involuntary_switches;
    uint64_t storage_read_bytes, storage_written_bytes;
};

/* A connect that does not block is a request too. It has an EVENT_REQUEST only if it fails. */
enum request_interface { INTERFACE_IO_URING, INTERFACE_AIO, INTERFACE_SOCKET };

struct request_tag {
    uint64_t id; /* The same in its two events, and in no others of the trace. */
    uint64_t interface, opcode, user_data;
};

/*
 * A file that is registered with io_uring goes by a descriptor that no process can have: its slot
 * in one of several ranges or, where the file is known and its slot is not, a number past them.
 */
enum {
    FIRST_FIXED_FILE = 1 << 30,
    FIXED_FILES_OF_A_RING = 1 << 20,
    FIXED_FILE_RANGES = 512,
    FIRST_SLOTLESS_FILE = FIRST_FIXED_FILE + FIXED_FILE_RANGES * FIXED_FILES_OF_A_RING,
};

enum page_news {
    PAGES_PRESENT,  /* These may have been read, and if the mapping allows it, written. */
    PAGES_LAST,     /* The same, and no other page of the range has been: it is about to go. */
    PAGES_WRITABLE, /* mprotect lets the range be written. */
};

/* What the kernel's own counters say of one call, as ATTACH_WORDS. */
struct call_meters {
    int64_t positions[2][2];   /* Of its FD and FD2, before and after; negative if not known. */
    uint64_t storage_bytes[2]; /* As in EVENT_USAGE. */
    uint64_t run_queue_time, time_off_cpu; /* The first is part of the second. */
};

enum thread_state {
    THREAD_RUNNING,
    THREAD_RUNNABLE, /* It waits for a CPU. */
    THREAD_SLEEPING,
    THREAD_BLOCKED, /* No signal can wake it: mostly, it waits for a disk. */
    THREAD_STOPPED,
};

enum disk_operation { DISK_READ, DISK_WRITE, DISK_FLUSH, DISK_DISCARD, DISK_OTHER };
enum fault_cause { FAULT_ON_READ, FAULT_ON_WRITE, FAULT_ON_FETCH };

enum source_kind { SOURCE_LAUNCH, SOURCE_ATTACH, SOURCE_LOG, SOURCE_BLOCKS };

/* What a source guarantees. The model makes up for each that it lacks by guessing. */
enum promise {
    PROMISE_ALL_CALLS = 1 << 0,   /* No analysed call is left out, unless EVENT_LOST says so. */
    PROMISE_ANCESTRY = 1 << 1,    /* A new task comes with its creator and its clone flags. */
    PROMISE_DESCRIPTORS = 1 << 2, /* One that no call made has an EVENT_DESCRIPTOR before use. */
    PROMISE_IDENTITIES = 1 << 3,  /* A new descriptor comes with its name and its inode. */
    PROMISES_OF_A_TRACER = (1 << 4) - 1,
    PROMISE_REQUESTS = 1 << 4, /* io_uring and AIO requests are sent, or a note says why not. */
    PROMISE_PAGES = 1 << 5,    /* A large mapping of a file ends with PAGES_LAST. */
    PROMISE_NETWORK = 1 << 6,  /* Socket calls come as CALL_COUNTED. */
    PROMISE_METERS = 1 << 7,   /* Analysed calls are CALL_METERED, and EVENT_DISK is sent. */
};

enum time_base {
    TIME_NONE,
    TIME_EPOCH,
    TIME_OF_DAY,   /* Since the midnight before the first event; it does not wrap. */
    TIME_RELATIVE, /* Since the first event. */
};

struct event {
    enum event_kind kind;
    uint32_t flags;
    uint32_t host; /* Which of several traces replayed together; ids mean nothing across hosts. */
    int32_t tid, pid;
    int64_t time, duration; /* Nanoseconds. A call's time is that of its entry. */

    enum call_id call;
    enum abi abi;
    uint32_t number; /* The ABI's own. */
    uint32_t stack;  /* The id of the innermost frame, or 0. */
    uint64_t ip;
    int64_t result; /* As the kernel returns it: -errno on failure. */

    union {
        uint64_t args[MAX_ARGUMENTS];
        struct {
            uint64_t source, time_base;
            int64_t utc_offset; /* Seconds to add to TIME_EPOCH for the local time of day. */
            uint64_t promises;
        } start;
        struct {
            uint64_t stops, stopped_calls, unstopped_calls, unparsed_lines;
            /* Estimates in nanoseconds, 0 if unknown: what one stop delays a task by, and what
             * stopping adds to the duration of one call. */
            uint64_t stop_cost, duration_bias;
        } end;
        struct {
            int64_t creator_tid; /* 0 if the task was there before the trace, or is its root. */
            int64_t parent_pid;  /* Of the process; 0 if unknown. */
            uint64_t clone_flags;
            uint64_t is_stranger; /* It has no creator, and no descriptor of any earlier task. */
            uint64_t mount_namespace; /* Its inode, for a task with no creator; or 0. */
        } task;
        struct {
            int64_t former_tid; /* Differs from tid if a thread took the leader's place. */
        } exec;
        struct {
            int64_t wait_status;
            uint64_t detached; /* The task lives on, untraced. */
        } exit;
        struct {
            int64_t number;
            uint64_t group_stop;
        } signal;
        /*
         * What the kernel says of a descriptor, before its first use: one that no traced call
         * made, or one that came through a fork or an exec and is being checked.
         */
        struct {
            int64_t fd;
            uint64_t offset, open_flags; /* O_CLOEXEC is among the flags. */
            int64_t twin_tid, twin_fd;   /* Another descriptor of the same open file, or 0, 0. */
        } descriptor;
        struct {
            uint64_t address, length, offset, protection, map_flags;
        } mapping;
        struct {
            uint64_t mapped_bytes, resident_bytes;
        } residency;
        /* One node of the tree of call stacks: sent before its first use, and again if it is named
         * later. */
        struct {
            uint64_t id, caller, module_offset, function_offset, line, inlined;
        } frame;
        struct {
            uint64_t id, is_return;
        } probe;
        struct {
            uint64_t number;
        } block;
        struct {
            uint64_t count; /* At least this many. */
        } lost;
        /*
         * What the task has used since its last such event, or since its trace began. Times are in
         * nanoseconds. KNOWN_ARGUMENT() of a word's place says whether it could be read.
         */
        struct {
            uint64_t cpu_time, run_queue_time;
            uint64_t storage_bytes[2]; /* Fetched; and made dirty, or written directly. */
            uint64_t stops, held_time; /* The time is an upper bound on that spent in the stops. */
        } usage;
        struct {
            uint64_t address, length, news;
        } pages;
        struct {
            uint64_t address, length, write;
        } touch;
        /* Strings say on what (SLOT_SUBJECT), and who is on the other side (SLOT_MESSAGE). */
        struct {
            int64_t duration; /* At least this long; negative if it is not known. */
            uint64_t idle;    /* It waits for any work that may come, and not for one thing. */
        } wait;
        struct {
            uint64_t state, cpu;
        } schedule;
        /* A request to a block device, from its making to its completion. It may outlast its task.
         */
        struct {
            uint64_t operation, offset, length;
            int64_t file_offset; /* Negative if it is not known. */
            uint64_t queue_time; /* Until the device was given it. */
            uint64_t failed;
        } disk;
        struct {
            uint64_t address, cause;
        } fault;
    };

    size_t attachment_count;
    const struct attachment *attachments;
};

/* The kernel's own codes for "run this call again". A program never sees them. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

enum { MAX_ERRNO = 4095 };

static inline bool result_is_error(int64_t result)
{
    return result < 0 && result >= -MAX_ERRNO;
}

static inline bool result_is_restart(int64_t result)
{
    return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

/* For maps of tasks, processes or frames: their ids mean nothing across hosts. */
static inline uint64_t host_key(uint32_t host, int64_t id)
{
    return (uint64_t)host << 32 | (uint32_t)id;
}

static inline bool event_succeeded(const struct event *event)
{
    return (event->flags & KNOWN_RESULT) && !result_is_error(event->result);
}

static inline const struct attachment *
event_attachment_at(const struct event *event, enum attachment_type type, int slot, uint32_t index)
{
    for (size_t i = 0; i < event->attachment_count; i++) {
        const struct attachment *attachment = &event->attachments[i];
        if (attachment->type == type && attachment->slot == slot && attachment->index == index)
            return attachment;
    }
    return NULL;
}

static inline const struct attachment *event_attachment(const struct event *event,
                                                        enum attachment_type type, int slot)
{
    return event_attachment_at(event, type, slot, 0);
}

static inline const char *event_string(const struct event *event, enum attachment_type type,
                                       int slot)
{
    const struct attachment *attachment = event_attachment(event, type, slot);
    return attachment ? attachment->data : NULL;
}

/* The string or else the name in this slot, or "". */
static inline const char *event_text(const struct event *event, int slot)
{
    const char *text = event_string(event, ATTACH_STRING, slot);
    if (!text)
        text = event_string(event, ATTACH_NAME, slot);
    return text ? text : "";
}

static inline const struct file_identity *event_identity(const struct event *event, int slot,
                                                         uint32_t index)
{
    const struct attachment *found = event_attachment_at(event, ATTACH_IDENTITY, slot, index);
    return found && found->size >= sizeof(struct file_identity) ? found->data : NULL;
}

/* NULL unless the slot has at least `count` words. */
static inline const uint64_t *event_words(const struct event *event, int slot, size_t count)
{
    const struct attachment *found = event_attachment(event, ATTACH_WORDS, slot);
    return found && found->size >= count * sizeof(uint64_t) ? found->data : NULL;
}

static inline const struct call_meters *event_meters(const struct event *event)
{
    if (!(event->flags & CALL_METERED))
        return NULL;
    return (const void *)event_words(event, SLOT_METERS, sizeof(struct call_meters) / 8);
}

/* -1 if the call has no argument in this role. */
static inline int event_slot(const struct event *event, enum role role)
{
    return syscall_row(event->call)->slot_of_role[role];
}

/* NULL unless the event is a request's. */
static inline const struct request_tag *event_request(const struct event *event)
{
    if (event->kind != EVENT_SUBMIT && event->kind != EVENT_REQUEST)
        return NULL;
    return (const void *)event_words(event, SLOT_SUBJECT, sizeof(struct request_tag) / 8);
}

static inline bool event_has(const struct event *event, enum role role)
{
    int slot = event_slot(event, role);
    return slot >= 0 && (event->flags & KNOWN_ARGUMENT(slot));
}

static inline int64_t event_value(const struct event *event, enum role role, int64_t fallback)
{
    return event_has(event, role) ? (int64_t)event->args[event_slot(event, role)] : fallback;
}

/* The flags of an open or a clone, whether in an argument or behind one. */
static inline uint64_t event_flags(const struct event *event, uint64_t fallback)
{
    const uint64_t *words = event_words(event, event_slot(event, ROLE_FLAGS_POINTER), 1);
    return words ? words[0] : (uint64_t)event_value(event, ROLE_FLAGS, (int64_t)fallback);
}

/* The only ioctl requests that the analysis follows. */
enum {
    REQUEST_FIONCLEX = 0x5450,
    REQUEST_FIOCLEX = 0x5451,
    REQUEST_FICLONE = 0x40049409,
    REQUEST_FICLONERANGE = 0x4020940d,
};

/* Whether the report counts this call. It is the same set whatever else the source delivers. */
static inline bool event_is_analysed(const struct event *event)
{
    const struct syscall *row = syscall_row(event->call);
    if (row->operation != OP_IOCTL)
        return row->classes & CLASS_ANALYSED || event->flags & CALL_COUNTED;
    int64_t request = event_value(event, ROLE_COMMAND, 0);
    return request == REQUEST_FIONCLEX || request == REQUEST_FIOCLEX ||
           request == REQUEST_FICLONE || request == REQUEST_FICLONERANGE;
}
