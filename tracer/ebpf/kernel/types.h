/*
 * The few fields of the kernel's structures that are read. libbpf finds their offsets in the
 * running kernel's BTF, by name; it ignores what follows three underscores.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include ARCH_REGISTERS

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block___kernel {
    __u32 s_dev;
    unsigned long s_magic;
};

struct address_space___kernel {
    struct inode___kernel *host;
};

struct inode___kernel {
    __u16 i_mode;
    struct super_block___kernel *i_sb;
    struct address_space___kernel *i_mapping;
    unsigned long i_ino;
    unsigned i_nlink;
    __u32 i_rdev, i_generation;
    __s64 i_size;
};

struct qstr___kernel {
    const unsigned char *name;
};

struct hlist_bl_node___kernel {
    void **pprev;
};

struct dentry_operations___kernel {
    void *d_dname;
};

struct dentry___kernel {
    struct hlist_bl_node___kernel d_hash;
    struct dentry___kernel *d_parent;
    struct qstr___kernel d_name;
    struct inode___kernel *d_inode;
    struct dentry_operations___kernel *d_op;
};

struct vfsmount___kernel {
    struct dentry___kernel *mnt_root;
};

struct mount___kernel {
    struct mount___kernel *mnt_parent;
    struct dentry___kernel *mnt_mountpoint;
    struct vfsmount___kernel mnt;
};

struct path___kernel {
    struct vfsmount___kernel *mnt;
    struct dentry___kernel *dentry;
};

struct file___kernel {
    struct path___kernel f_path;
    struct inode___kernel *f_inode;
    unsigned f_flags;
    __s64 f_pos;
};

struct fdtable___kernel {
    unsigned max_fds;
    struct file___kernel **fd;
    unsigned long *close_on_exec;
};

typedef struct {
    int counter;
} atomic_t;

typedef __u64 io_req_flags_t; /* Only its offset is asked for, since it used to be shorter. */

struct files_struct___kernel {
    atomic_t count;
    struct fdtable___kernel *fdt;
};

struct fs_struct___kernel {
    struct path___kernel root, pwd;
};

struct mm_struct___kernel {
    unsigned long start_code, end_code, start_data, arg_start, arg_end;
};

struct vm_area_struct___kernel {
    unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
    struct file___kernel *vm_file;
};

struct ns_common___kernel {
    unsigned inum;
};

struct pid_namespace___kernel {
    struct ns_common___kernel ns;
};

struct upid___kernel {
    int nr;
    struct pid_namespace___kernel *ns;
};

struct pid___kernel {
    unsigned level;
    struct upid___kernel numbers[1];
};

struct signal_struct___kernel {
    int group_exit_code;
    unsigned flags;
};

struct sched_entity___kernel {
    __u64 sum_exec_runtime;
};

struct sched_info___kernel {
    __u64 run_delay;
};

struct task_io_accounting___kernel {
    __u64 read_bytes, write_bytes;
};

struct task_struct___kernel {
    struct thread_info___kernel thread_info;
    unsigned __state, flags;
    int exit_code;
    struct task_struct___kernel *real_parent, *group_leader;
    struct pid___kernel *thread_pid;
    struct mm_struct___kernel *mm;
    struct files_struct___kernel *files;
    struct fs_struct___kernel *fs;
    struct signal_struct___kernel *signal;
    struct sched_entity___kernel se;
    struct sched_info___kernel sched_info;
    struct task_io_accounting___kernel ioac;
};

struct bpf_iter__task___kernel {
    struct task_struct___kernel *task;
};

struct folio___kernel {
    struct address_space___kernel *mapping;
    unsigned long index;
};

struct bio_vec___kernel {
    struct page *bv_page; /* The first of a folio. */
    unsigned bv_offset;
};

struct bio___kernel {
    struct bio_vec___kernel *bi_io_vec;
    unsigned short bi_vcnt;
};

struct gendisk___kernel {
    int major, first_minor;
    char disk_name[32];
};

struct request_queue___kernel {
    struct gendisk___kernel *disk;
};

struct request___kernel {
    struct request_queue___kernel *q;
    unsigned cmd_flags, __data_len;
    __u64 __sector;
    struct bio___kernel *bio;
};

struct io_cqe___kernel {
    __s32 res;
};

struct io_ring_ctx___kernel {
    unsigned flags, cached_sq_head, sq_entries;
    __u32 *sq_array;
    struct io_uring_sqe *sq_sqes;
};

struct io_kiocb___kernel {
    struct file___kernel *file;
    __u8 opcode;
    io_req_flags_t flags;
    struct io_cqe___kernel cqe;
    struct io_ring_ctx___kernel *ctx;
};

#pragma clang attribute pop

enum req_flag_bits___kernel { __REQ_PREFLUSH___kernel };

/* Not typedefs, which libbpf would look for in the kernel. */
#define kernel_task struct task_struct___kernel
#define kernel_file struct file___kernel
#define kernel_inode struct inode___kernel
#define kernel_dentry struct dentry___kernel

enum { PAGE_BYTES = 4096, TYPE_MASK = 0170000, TYPE_REGULAR = 0100000, TYPE_BLOCK = 0060000 };
