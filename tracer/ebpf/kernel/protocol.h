/*
 * What the programs in the kernel and the tracer agree on. The tracer fixes the settings before it
 * loads them. They answer with records, in one ring for all CPUs, and so in one order.
 */
#pragma once

#include <linux/types.h>

enum {
    CALL_REGISTERS = 6,
    RULED_NUMBERS = 512, /* The last rule stands for every higher number. */
    LONGEST_COPY = 4096,
    PROBE_SLOTS = 16,
    MOST_PROBE_ARGUMENTS = 12,
    MOST_KERNEL_FRAMES = 64,
};

enum copy_form {
    COPY_NOTHING,
    COPY_STRING,
    COPY_FIXED,   /* `size` bytes, or as many as the page has left. */
    COPY_COUNTED, /* As many as the next argument says, up to `size`. */
    COPY_RESULT,  /* As many as the call returned, up to `size`. */
    COPY_WORDS,   /* An argv, and its strings up to `size`. */
    COPY_VECTOR,  /* As many iovecs as the next argument says, and their data up to `size`. */
    COPY_MESSAGE, /* A msghdr, and all that it points to. */
};

enum copy_moment { COPY_ON_ENTRY = 1 << 0, COPY_ON_EXIT = 1 << 1 };

struct copy_rule {
    __u8 form, moments;
    __u16 size;
};

enum call_duty {
    DUTY_REPORT = 1 << 0,
    /* Otherwise its entry gets a record of its own only if the task leaves the CPU in the call. */
    DUTY_ANNOUNCE = 1 << 1,
    DUTY_COPY = 1 << 2,
    DUTY_METER = 1 << 3,     /* Count its bytes to and from storage, and its wait for a CPU. */
    DUTY_POSITIONS = 1 << 4, /* Read those of its files before and after. */
    DUTY_CLOSE = 1 << 5,
    DUTY_CLOSE_RANGE = 1 << 6,
    DUTY_REPLACE = 1 << 7,
    DUTY_NEW_FILE = 1 << 8,
    DUTY_NEW_PAIR = 1 << 9,
    DUTY_NEW_FOLDER = 1 << 10,
    DUTY_EXEC = 1 << 11,
    DUTY_FEW_IOCTLS = 1 << 12, /* Only those that the model follows. */
    DUTY_AIO_SUBMIT = 1 << 13,
    DUTY_AIO_REAP = 1 << 14,
};

/* Arguments go by the index of their register. */
struct call_rule {
    __u16 duties;
    __s8 descriptors[2]; /* Negative for none. */
    __u8 pair;
    struct copy_rule copies[CALL_REGISTERS];
};

struct kernel_settings {
    __u64 pid_namespace; /* The inode of the tracer's. */
    __u64 ring_size;
    /* By opcode of io_uring: those that use their descriptor, that have paths, and that open. */
    __u64 opcodes_with_file, opcodes_with_paths, opcodes_that_open;
    __u8 reports_schedule, sees_disk_starts;
    struct call_rule rules[2][RULED_NUMBERS]; /* As native_abis. */
};

struct probe_slot {
    __u32 id;
    __u16 string_arguments, task_arguments; /* A bit for each. */
    __u8 argument_count, takes_stack;
};

/* Both sides write to this. */
struct kernel_counters {
    __u64 lost, tasks;
    __u64 root_mount, root_folder; /* The tracer's, where paths end. */
    __u32 overflowing;             /* Records are dropped until the ring is half empty. */
    __u32 adopted;
    struct probe_slot probes[PROBE_SLOTS];
};

/* How the tracer wants a process taken. */
enum adoption { ADOPT_RUNNING = 1, ADOPT_COMMAND };

enum report_kind {
    REPORT_ENTRY,      /* call_report, up to `result`. */
    REPORT_RETURN,     /* call_report; without `meters` if that has nothing. */
    REPORT_DESCRIPTOR, /* descriptor_report, and a PART_FILE. */
    REPORT_BIRTH,      /* birth_report. */
    REPORT_EXEC,       /* exec_report; PART_COMMAND, and PART_FILE and PART_MAPPING in turn. */
    REPORT_EXIT,       /* exit_report. */
    REPORT_SIGNAL,     /* signal_report. */
    REPORT_SCHEDULE,   /* schedule_report. */
    REPORT_DISK,       /* disk_report. */
    REPORT_FAULT,      /* fault_report. */
    REPORT_PROBE,      /* probe_report; a PART_MEMORY_IN for each string, and PART_STACK. */
    REPORT_SUBMISSION, /* submission_report, and a PART_MEMORY_IN for each path. */
    REPORT_COMPLETION, /* completion_report, and a PART_FILE if it has opened one. */
};

enum report_flag {
    REPORT_WAS_ANNOUNCED = 1 << 0,
    REPORT_COMPAT = 1 << 1,
    REPORT_METERED = 1 << 2,
    REPORT_OF_AIO = 1 << 3,
};

/* Ids are those of the tracer's pid namespace, and times are by CLOCK_MONOTONIC. */
struct report_head {
    __u8 kind, flags;
    __u16 size; /* Of the fixed part. Parts follow it, each at a multiple of 8. */
    __u32 lost; /* The count when it was made. */
    __s32 tid, pid;
    __u64 time;
};

enum part_kind {
    PART_MEMORY_IN,
    PART_MEMORY_OUT,
    PART_FILE,
    PART_MAPPING,
    PART_COMMAND,
    PART_STACK
};

struct report_part {
    __u16 kind, index;
    __u32 size;
    __u64 address;
};

struct inode_report {
    __u64 number, size, filesystem;
    __u32 device, rdev; /* As the kernel has them inside. */
    __u32 generation, links, mode, unused;
};

enum name_flag {
    NAME_DELETED = 1 << 0,
    NAME_MADE_UP = 1 << 1, /* The file is in no folder, as a pipe or a memfd. */
    NAME_CUT = 1 << 2,
};

/* The components of its path follow, the last first, each with a NUL. */
struct file_part {
    struct inode_report inode;
    __u64 name_flags;
};

struct mapping_part {
    __u64 start, end, offset, flags;
};

struct call_report {
    struct report_head head;
    __u64 number, ip;
    __u64 registers[CALL_REGISTERS];
    __s64 result;
    __u64 ended;
    struct {
        __s64 positions[2][2];
        __u64 storage_bytes[2], run_queue_time, time_off_cpu;
    } meters; /* As struct call_meters. */
};

struct descriptor_report {
    struct report_head head;
    __s64 fd;
    __u64 position, open_flags;
};

struct birth_report {
    struct report_head head;
    __s32 creator, parent; /* The creator is 0 if the task was adopted. */
    __u64 clone_flags;
};

struct exec_report {
    struct report_head head;
    __s64 former_tid;
};

struct exit_report {
    struct report_head head;
    __s64 status;
    __u64 usage[4]; /* Since the task began, in the order of EVENT_USAGE. */
};

struct signal_report {
    struct report_head head;
    __u64 number, ip;
    __u8 info[48];
};

enum span_kind { SPAN_RAN, SPAN_PREEMPTED, SPAN_SLEPT, SPAN_BLOCKED, SPAN_STOPPED };

/* From head.time until `ended`. One that left the CPU may have been `woken` in between. */
struct schedule_report {
    struct report_head head;
    __u64 woken, ended;
    __u32 state, cpu;
};

struct disk_report {
    struct report_head head;
    __u64 issued, ended;
    __u64 sector, bytes;
    __s64 file_offset; /* Negative if it is not known. */
    __u32 device, operation, flushes, status;
    char disk[32];
    struct inode_report inode; /* Its number is 0 if it is not known. */
};

struct fault_report {
    struct report_head head;
    __u64 address, ip;
    __u32 writes, fetches;
};

struct probe_report {
    struct report_head head;
    __u32 slot, id;
    __u64 arguments[MOST_PROBE_ARGUMENTS];
};

/* The key is the address of the kernel's request, or of AIO's iocb. */
struct submission_report {
    struct report_head head;
    __u64 key;
    __u64 entry[8];
};

struct completion_report {
    struct report_head head;
    __u64 key;
    __s64 result;
    __s64 fixed_file; /* The descriptor under which its registered file was described, or 0. */
};

enum { FIRST_REGISTERED_FILE = 3 << 29 };
