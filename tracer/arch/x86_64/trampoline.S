/* What the tracer copies into a tracee: the stub, and for each site a trampoline. */
#include "tracer/arch/protocol.h"

.macro label name
        .globl \name
\name:
.endm

        .section .rodata
        .p2align 6
label stub_image
        .incbin "stub.bin"
label stub_image_end

/*
 * It finds the task's slot and claims it, with only rcx and r11 to spare and no instruction that
 * changes the flags. A lone task has one slot; threads are told apart by their thread pointers.
 */
        .p2align 3
label trampoline_start
        mov STUB_LONE_SLOT, %ecx
        jrcxz 1f
        jmp 2f
1:      rdfsbase %r11
        crc32q %r11, %rcx
        movzwl %cx, %ecx
        mov STUB_INDEX(, %rcx, 4), %ecx
        jrcxz 3f
2:      mov %ecx, %r11d
        xchg %rcx, SLOT_BUSY(%r11)
label trampoline_claimed
        jrcxz 4f
3:      jmp *addresses + SITE_FALLBACK(%rip)
label trampoline_has_slot
4:      lea addresses(%rip), %rcx
        jmp *STUB_BASE

/* The fallback of a site whose own syscall instruction has become the jump. */
label trampoline_call
        syscall
label trampoline_returned
        mov addresses + SITE_RESUME(%rip), %rcx
        jmp *%rcx
        .p2align 3
label trampoline_addresses
addresses:
        .quad 0, 0
label trampoline_end

        .section .note.GNU-stack, "", @progbits
