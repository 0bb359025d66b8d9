/*
 * Copies of a task's memory. A page that is not present cannot be brought in from here, so any of
 * these may find nothing. Functions that are not static are verified once, and not at each use.
 */
#pragma once

#include "tracer/ebpf/kernel/reports.h"

enum { MOST_ITEMS = 32, MESSAGE_PART_SIZE = 256 };

/* A `size` that is only a guess may reach into a page that is not there. */
__noinline int add_memory(struct draft *draft, __u32 kind, __u64 address, __u64 size)
{
    struct report_part *part = draft && address ? part_begin(draft, kind, address) : NULL;
    if (!part)
        return !address;
    size = at_most(size, LONGEST_COPY);
    if (bpf_probe_read_user(part + 1, (__u32)size, (void *)address) != 0) {
        size = at_most(PAGE_BYTES - address % PAGE_BYTES, LONGEST_COPY);
        if (bpf_probe_read_user(part + 1, (__u32)size, (void *)address) != 0)
            return false;
    }
    part_end(draft, part, size);
    return true;
}

__noinline int add_string(struct draft *draft, __u32 kind, __u64 address, __u64 limit)
{
    struct report_part *part = draft && address ? part_begin(draft, kind, address) : NULL;
    if (!part)
        return !address;
    limit = at_most(limit, LONGEST_COPY);
    long size = bpf_probe_read_user_str(part + 1, (__u32)limit + 1, (void *)address);
    size += size == 0; /* Older kernels, such as 6.1, do not count the NUL of an empty string. */
    if (size > 0)      /* A string that is cut goes without the NUL that it has been given. */
        part_end(draft, part, (__u64)size > limit ? limit : (__u64)size);
    return size > 0;
}

struct item_walk {
    struct draft *draft;
    __u64 address, limit;
    __u32 kind, width;
};

static __always_inline __u64 read_word(__u64 address, __u32 width)
{
    __u64 word = 0;
    bpf_probe_read_user(&word, width == 4 ? 4 : 8, (void *)address);
    return word;
}

static long add_word(__u32 index, struct item_walk *walk)
{
    __u64 string = read_word(walk->address + index * walk->width, walk->width);
    add_string(walk->draft, walk->kind, string, walk->limit);
    return !string;
}

static long add_segment(__u32 index, struct item_walk *walk)
{
    __u64 item = walk->address + 2 * index * walk->width;
    __u64 length = read_word(item + walk->width, walk->width);
    add_memory(walk->draft, walk->kind, read_word(item, walk->width),
               length < walk->limit ? length : walk->limit);
    return 0;
}

static __always_inline void add_vector(struct item_walk *walk, __u64 count)
{
    count = at_most(count, MOST_ITEMS);
    add_memory(walk->draft, walk->kind, walk->address, 2 * count * walk->width);
    bpf_loop((__u32)count, add_segment, walk, 0);
}

/* Returns whether the memory was there. */
__noinline int add_argument(struct draft *draft, const struct call_report *call,
                            const struct copy_rule *copy, __u32 index, __u32 kind)
{
    if (!draft || !call || !copy)
        return false;
    __u64 address = call->registers[at_most(index, CALL_REGISTERS - 1)], size = copy->size;
    __u64 next = call->registers[at_most(index + 1, CALL_REGISTERS - 1)];
    __u32 width = call->head.flags & REPORT_COMPAT ? 4 : 8;
    struct item_walk walk = {draft, address, size, kind, width};
    switch (copy->form) {
    case COPY_STRING:
        return add_string(draft, kind, address, size);
    case COPY_COUNTED:
        return add_memory(draft, kind, address, next < size ? next : size);
    case COPY_RESULT:
        return add_memory(draft, kind, address,
                          (__u64)call->result < size ? (__u64)call->result : size);
    case COPY_WORDS:
        bpf_loop(MOST_ITEMS + 1, add_word, &walk, 0);
        return add_memory(draft, kind, address, LONGEST_COPY);
    case COPY_VECTOR:
        add_vector(&walk, next);
        return true;
    case COPY_MESSAGE: /* Its words are the name, a length, the vector, a count, and control data.
                        */
        walk.address = read_word(address + 2 * width, width);
        add_vector(&walk, read_word(address + 3 * width, width));
        add_memory(draft, kind, read_word(address, width), MESSAGE_PART_SIZE);
        add_memory(draft, kind, read_word(address + 4 * width, width), MESSAGE_PART_SIZE);
        return add_memory(draft, kind, address, 7 * width);
    default:
        return add_memory(draft, kind, address, size);
    }
}
