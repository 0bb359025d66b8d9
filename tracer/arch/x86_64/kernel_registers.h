/* For the eBPF programs: a call as the kernel's saved registers hold it. */
#pragma once

struct pt_regs___kernel {
    unsigned long bx, cx, dx, si, di, bp, r8, r9, r10, ip, orig_ax;
} __attribute__((preserve_access_index));

struct thread_info___kernel {
    __u32 status;
} __attribute__((preserve_access_index));

enum { STATUS_COMPAT_CALL = 0x2, FAULT_WRITES = 0x2, FAULT_FETCHES = 0x10 };

/* The index into native_abis. */
static __always_inline __u32 call_abi_index(const struct thread_info___kernel *thread)
{
    return (thread->status & STATUS_COMPAT_CALL) != 0;
}

static __always_inline long saved_call_number(const struct pt_regs___kernel *saved)
{
    return (long)saved->orig_ax;
}

static __always_inline __u64 saved_ip(const struct pt_regs___kernel *saved)
{
    return saved->ip;
}

/* The verifier wants each field loaded at a fixed offset, so the branches must not be merged. */
static __always_inline void copy_call_registers(const struct pt_regs___kernel *saved, __u32 abi,
                                                volatile __u64 *values)
{
    if (abi) {
        values[0] = (__u32)saved->bx;
        values[1] = (__u32)saved->cx;
        values[2] = (__u32)saved->dx;
        values[3] = (__u32)saved->si;
        values[4] = (__u32)saved->di;
        values[5] = (__u32)saved->bp;
        asm volatile("" ::: "memory");
        return;
    }
    values[0] = saved->di;
    values[1] = saved->si;
    values[2] = saved->dx;
    values[3] = saved->r10;
    values[4] = saved->r8;
    values[5] = saved->r9;
}
