/* Copying what a call's pointers lead to, without ever faulting. */
#include "tracer/arch/x86_64/stub/stub_call.h"

#include <asm/errno.h>

enum { NEAR_STACK = 64 << 10, RED_ZONE = 128 };

static bool is_within_guard(const struct shared_space *space, uint64_t address, uint64_t size)
{
    for (uint32_t i = 0, count = space->guarded_count; i < count && count <= MAX_GUARDED; i++)
        if (address >= space->guarded[i].start && address + size <= space->guarded[i].end)
            return true;
    return false;
}

/* The live part of a task's own stack stays, whatever other threads unmap. So do libc's constants.
 */
static inline bool cannot_vanish(const struct stub_call *call, uint64_t address, uint64_t size)
{
    const struct address_range *fragile = &call->space->fragile;
    return address - (call->slot->stack_pointer - RED_ZONE) < NEAR_STACK ||
           address >= fragile->end || address + size <= fragile->start ||
           is_within_guard(call->space, address, size);
}

/* As many bytes from the start as can be read, or -1 if the kernel will not say. */
int64_t gather_by_kernel(const struct stub_call *call, void *to, uint64_t size,
                         const uint64_t *from_and_size, uint64_t count)
{
    if (!may_use(call, HELPER_COPY))
        return -1;
    uint64_t local[] = {(uint64_t)to, size};
    uint64_t self = (uint64_t)own_call(0, 0, 0, 0, 0, __NR_gettid);
    int64_t copied =
        own_call(self, (uint64_t)local, 1, (uint64_t)from_and_size, count, __NR_process_vm_readv);
    return copied == -EFAULT ? 0 : copied < 0 ? -1 : copied;
}

static int64_t copy_by_kernel(const struct stub_call *call, char *to, uint64_t address,
                              uint64_t size)
{
    return gather_by_kernel(call, to, size, (uint64_t[]){address, size}, 1);
}

bool copy_bytes(struct stub_call *call, int slot, uint64_t size, bool kernel_used_them)
{
    uint64_t address = argument(call, slot, 0);
    if (!address || !size)
        return true;
    if (kernel_used_them && cannot_vanish(call, address, size)) {
        char *to = piece_room(call);
        uint64_t done = 0;
        for (; done + 8 <= size; done += 8)
            __builtin_memcpy(to + done, (const char *)address + done, 8);
        for (; done < size; done++)
            to[done] = ((const volatile char *)address)[done];
    } else if (copy_by_kernel(call, piece_room(call), address, size) != (int64_t)size) {
        return false;
    }
    add_piece(call, PIECE_MEMORY, slot, size);
    return true;
}

/* These errors come only after the kernel has read the first path. */
bool kernel_read_path(int64_t result, int side)
{
    return result >= 0 ||
           (!side && (result == -ENOENT || result == -ENOTDIR || result == -EEXIST ||
                      result == -EISDIR || result == -ELOOP || result == -ENOTEMPTY));
}

/* `*is_one_name` says whether it is an entry of its directory, with no other on the way. */
bool copy_path(struct stub_call *call, int side, bool kernel_read_it, bool *is_one_name)
{
    int8_t slot = call->rule->path[side];
    uint64_t address = argument(call, slot, 0);
    if (!address)
        return true;
    char *to = piece_room(call);
    const volatile char *from = (const volatile char *)address;
    bool is_safe = kernel_read_it && cannot_vanish(call, address, MAX_PATH_COPY);
    *is_one_name = true;
    for (uint64_t i = 0, copied = 0; i < MAX_PATH_COPY; i++) {
        /* A page at a time: the next may be one that never comes, as under userfaultfd. */
        if (!is_safe && i == copied) {
            uint64_t size = PAGE - (address + i) % PAGE;
            size = size < MAX_PATH_COPY - i ? size : MAX_PATH_COPY - i;
            if (copy_by_kernel(call, to + i, address + i, size) != (int64_t)size)
                return false;
            copied += size;
        }
        char byte = *(is_safe ? from + i : to + i);
        to[i] = byte;
        *is_one_name &= byte != '/';
        if (!byte) {
            *is_one_name &= !(i == 2 && to[0] == '.' && to[1] == '.');
            add_piece(call, PIECE_MEMORY, slot, i + 1);
            return true;
        }
    }
    return false;
}
