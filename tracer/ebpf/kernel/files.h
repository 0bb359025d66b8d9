/* A file's identity and path, and which descriptors the tracer has been told of. */
#pragma once

#include "tracer/ebpf/kernel/reports.h"

enum { MOST_PATH_STEPS = 2048, LONGEST_COMPONENT = 256, OPEN_CLOSE_ON_EXEC = 02000000 };

static __always_inline void read_inode(const kernel_inode *inode, struct inode_report *out)
{
    const struct super_block___kernel *volume = BPF_CORE_READ(inode, i_sb);
    *out = (struct inode_report){.number = BPF_CORE_READ(inode, i_ino),
                                 .size = (__u64)BPF_CORE_READ(inode, i_size),
                                 .filesystem = BPF_CORE_READ(volume, s_magic),
                                 .device = BPF_CORE_READ(volume, s_dev),
                                 .rdev = BPF_CORE_READ(inode, i_rdev),
                                 .generation = BPF_CORE_READ(inode, i_generation),
                                 .links = BPF_CORE_READ(inode, i_nlink),
                                 .mode = BPF_CORE_READ(inode, i_mode)};
}

struct path_walk {
    char *names;
    __u64 size;
    const struct vfsmount___kernel *mount;
    const kernel_dentry *dentry, *mount_root;
    bool complete;
};

static __always_inline bool add_component(struct path_walk *walk, const kernel_dentry *dentry)
{
    __u64 size = at_most(walk->size, LONGEST_COPY);
    long length = bpf_probe_read_kernel_str(walk->names + size, LONGEST_COMPONENT,
                                            BPF_CORE_READ(dentry, d_name.name));
    walk->size = size + (length > 0 ? (__u64)length : 0);
    return length > 0 && walk->size < LONGEST_COPY;
}

/* Up to the parent, or from the root of a mount to the folder that it covers. */
static long step_up(__u32 step, struct path_walk *walk)
{
    (void)step;
    const kernel_dentry *dentry = walk->dentry;
    const struct vfsmount___kernel *inner = walk->mount;
    walk->complete = (__u64)dentry == counters.root_folder && (__u64)inner == counters.root_mount;
    if (walk->complete)
        return 1;
    if (dentry != walk->mount_root) {
        walk->dentry = BPF_CORE_READ(dentry, d_parent);
        walk->complete = walk->dentry == dentry;
        return walk->complete || !add_component(walk, dentry);
    }
    __u64 offset = bpf_core_field_offset(struct mount___kernel, mnt);
    const struct mount___kernel *mount = (const void *)inner - offset;
    const struct mount___kernel *parent = BPF_CORE_READ(mount, mnt_parent);
    walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
    walk->mount = inner = (const void *)parent + offset;
    walk->mount_root = BPF_CORE_READ(inner, mnt_root);
    return walk->complete = parent == mount;
}

/* `where` is the address of a struct path. */
__noinline int add_path(struct draft *draft, __u64 where, __u32 index)
{
    const struct path___kernel *path = (const void *)where;
    const kernel_dentry *dentry = BPF_CORE_READ(path, dentry);
    struct report_part *part = draft && dentry ? part_begin(draft, PART_FILE, 0) : NULL;
    if (!part)
        return false;
    struct file_part *file = (struct file_part *)(part + 1);
    const struct vfsmount___kernel *mount = BPF_CORE_READ(path, mnt);
    struct path_walk walk = {(char *)(file + 1), 0, mount, dentry, BPF_CORE_READ(mount, mnt_root)};
    read_inode(BPF_CORE_READ(dentry, d_inode), &file->inode);
    bool is_top = BPF_CORE_READ(dentry, d_parent) == dentry;
    if (is_top && dentry != walk.mount_root) {
        file->name_flags = NAME_MADE_UP;
        add_component(&walk, dentry);
    } else {
        bpf_loop(MOST_PATH_STEPS, step_up, &walk, 0);
        file->name_flags = (walk.complete ? 0 : NAME_CUT) |
                           (is_top || BPF_CORE_READ(dentry, d_hash.pprev) ? 0 : NAME_DELETED);
    }
    part->index = (__u16)index;
    part_end(draft, part, sizeof *file + walk.size);
    return true;
}

static __always_inline bool add_file(struct draft *draft, const kernel_file *file, __u32 index)
{
    return file && add_path(draft, (__u64)file + bpf_core_field_offset(kernel_file, f_path), index);
}

static __always_inline kernel_file *file_behind(kernel_task *task, __u32 fd)
{
    struct fdtable___kernel *table = task->files->fdt;
    kernel_file *file = NULL;
    if (fd < table->max_fds)
        bpf_probe_read_kernel(&file, sizeof file, table->fd + fd);
    return file;
}

/* The kernel reuses the memory of an open file at once, so its address alone does not tell it. */
static __always_inline __u32 stamp_of(const kernel_file *file, __u32 fd)
{
    __u64 mixed = ((__u64)file + fd) * 0x9e3779b97f4a7c15ULL ^ BPF_CORE_READ(file, f_inode, i_ino);
    return (__u32)(mixed * 0xff51afd7ed558ccdULL >> 32) | 1;
}

__noinline int forget_descriptors(struct task_state *state)
{
    if (state)
        __builtin_memset(state->stamps, 0, sizeof state->stamps);
    return 0;
}

__noinline int send_descriptor(struct task_state *state, __u32 drafter, __u32 fd, __u64 address)
{
    const kernel_file *file = (const void *)address;
    if (!state)
        return false;
    __u8 bits = 0;
    const kernel_task *task = (const void *)bpf_get_current_task();
    if (fd < FIRST_REGISTERED_FILE)
        bpf_probe_read_kernel(&bits, sizeof bits,
                              (const char *)BPF_CORE_READ(task, files, fdt, close_on_exec) +
                                  fd / 8);
    struct descriptor_report report = {HEAD_OF(state, REPORT_DESCRIPTOR, report), fd,
                                       (__u64)BPF_CORE_READ(file, f_pos),
                                       BPF_CORE_READ(file, f_flags) & ~(__u32)OPEN_CLOSE_ON_EXEC};
    report.open_flags |= bits >> fd % 8 & 1 ? OPEN_CLOSE_ON_EXEC : 0;
    struct draft *draft = draft_begin(drafter, &report, sizeof report);
    return draft && add_file(draft, file, 0) && draft_send(draft, false);
}

/* After a loss, the tracer may have missed what became of any descriptor. */
static __always_inline void describe_if_new(struct task_state *state, __u32 drafter, __u32 fd,
                                            const kernel_file *file)
{
    if (state->lost != (__u32)counters.lost && !counters.overflowing) {
        state->lost = (__u32)counters.lost;
        forget_descriptors(state);
    }
    __u32 stamp = stamp_of(file, fd);
    if (state->stamps[fd % STAMPS] != stamp && send_descriptor(state, drafter, fd, (__u64)file))
        state->stamps[fd % STAMPS] = stamp;
}

/* Returns the file behind the descriptor, if there is one. */
static __always_inline kernel_file *require_descriptor(kernel_task *task, struct task_state *state,
                                                       __u32 drafter, __u32 fd)
{
    kernel_file *file = file_behind(task, fd);
    if (file)
        describe_if_new(state, drafter, fd, file);
    return file;
}
