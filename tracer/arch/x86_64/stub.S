/*
 * The code that runs in the tracee. The tracer only copies it.
 *
 * Invariants:
 *  - It changes only rax, rcx and r11, as the syscall instruction does. It never touches the stack.
 *  - It never waits. Whatever is unusual goes to the site's fallback, and stops as before.
 *  - It follows a pointer only once the kernel has shown that to be safe.
 *  - No signal handler runs in it: at any stop the tracer moves the task back to the site, going
 *    by the labels here (evict_x86_64.c). So the order of instructions around a label matters.
 */
#include <asm/errno.h>
#include <asm/unistd.h>

#include "tracer/arch/protocol.h"

#define AT_EMPTY_PATH 0x1000
#define IN_TRACEE(label) (STUB_BASE + label - stub_start)

.macro label name
        .globl \name
\name:
.endm

        .section .rodata
        .p2align 6

label stub_start

/* r11 is the lane, and rcx the site's two addresses. */
        mov %rcx, LANE_SITE(%r11)
        mov %rax, LANE_RAX(%r11)
        mov %rbx, LANE_RBX(%r11)
        mov %rbp, LANE_RBP(%r11)
        .set slot, 0
        .irp argument, rdi, rsi, rdx, r10, r8, r9
        mov %\argument, LANE_ARGUMENTS + 8 * slot(%r11)
        .set slot, slot + 1
        .endr
        mov %r11, %rbx
label stub_registers_saved
        lahf
        seto %al
        mov %rax, LANE_FLAGS(%rbx)
label stub_flags_saved

/* From here on rbx is the lane, and rbp the rule. */
        mov LANE_RAX(%rbx), %rbp
        cmp $RULE_COUNT, %rbp
        jae decline
        lea STUB_RULES(, %rbp, 8), %rbp
        testb $RULE_ENABLED, RULE_FLAGS(%rbp)
        jz decline
        cmpq $0, LANE_ENABLED(%rbx)
        je decline
        mov LANE_HEAD(%rbx), %rax
        sub LANE_TAIL(%rbx), %rax
        cmp $RING_SIZE - MAX_CALL_RECORDS, %rax
        ja decline
        testb $RULE_FLAG_COMMANDS_ONLY, RULE_FLAGS(%rbp)
        jz 1f
        lea -1(%rsi), %eax              /* F_GETFD to F_SETFL */
        cmp $3, %eax
        ja decline
1:
        testb $RULE_GUARDS_SITES, RULE_FLAGS(%rbp)
        jz 3f
        mov $STUB_SITES - 8, %r11d
1:      add $8, %r11
        mov (%r11), %rax
        test %rax, %rax
        jz 3f
        sub %rdi, %rax
        jb 1b
        sub $0x2000, %rax               /* The length is rounded up, and a site may span pages. */
        jb decline
        cmp %rsi, %rax
        jb decline
        jmp 1b
3:
        /* A descriptor that the tracer has not described has to stop, so that it can. */
        mov LANE_GATE(%rbx), %r11
        .irp field, RULE_FD2_SLOT, RULE_FD_SLOT
        movsbq \field(%rbp), %rax
        test %rax, %rax
        js 1f
        movslq LANE_ARGUMENTS(%rbx, %rax, 8), %rax
        test %rax, %rax
        js 1f
        cmp $GATE_SIZE, %rax
        jae decline
        cmpb $0, (%r11, %rax)
        je decline
        testb $RULE_CLOSES, RULE_FLAGS(%rbp)
        jz 1f
        movb $0, (%r11, %rax)
1:
        .endr

        mov LANE_HEAD(%rbx), %r11
        and $RING_SIZE - 1, %r11d
        lea LANE_RING(%rbx, %r11), %r11
        prefetchw 256(%r11)             /* The tracer has read these lines since we last did. */
        prefetchw 320(%r11)
        movl $ENTRY_SIZE, RECORD_SIZE(%r11)
        mov LANE_RAX(%rbx), %eax
        mov %eax, RECORD_NUMBER(%r11)
        mov SITE_RESUME(%rcx), %rax
        mov %rax, ENTRY_IP(%r11)
        .set slot, 0
        .irp argument, rdi, rsi, rdx, r10, r8, r9
        mov %\argument, ENTRY_ARGUMENTS + 8 * slot(%r11)
        .set slot, slot + 1
        .endr
        lfence                          /* The stamp must follow whatever led to this call. */
        rdtsc
        mov %eax, RECORD_STAMP(%r11)
        mov %edx, RECORD_STAMP + 4(%r11)
        addq $ENTRY_SIZE, LANE_HEAD(%rbx)
        mov LANE_ARGUMENTS + 16(%rbx), %rdx
        mov LANE_RAX(%rbx), %rax
        jmp 2f

decline:
        mov SITE_FALLBACK(%rcx), %rcx
        jmp stub_leave

2:      syscall
label stub_returned
        mov %rax, LANE_RAX(%rbx)
        mov LANE_HEAD(%rbx), %r11
        and $RING_SIZE - 1, %r11d
        lea LANE_RING(%rbx, %r11), %r11
        mov %rax, EXIT_RESULT(%r11)
        movl $EXIT_MARK, RECORD_NUMBER(%r11)
        rdtsc
        mov %eax, RECORD_STAMP(%r11)
        mov %edx, RECORD_STAMP + 4(%r11)
        mov $EXIT_SIZE, %eax
        testb $RULE_HAS_EXTRAS, RULE_FLAGS(%rbp)
        jz publish

/* Loads the pointer in a rule's slot into rsi, or goes to `absent`. */
.macro pointer field, absent
        movsbq \field(%rbp), %rsi
        test %rsi, %rsi
        js \absent
        mov LANE_ARGUMENTS(%rbx, %rsi, 8), %rsi
        test %rsi, %rsi
        jz \absent
.endm

        movq $0, EXTRA_PATH_SIZE(%r11)  /* And the name's size. */
        mov LANE_RAX(%rbx), %r8
        pointer RULE_PATH_SLOT, copy_results
        test %r8, %r8
        jns 2f
        /* These errors come only after the kernel has read the path. */
        .irp error, ENOENT, ENOTDIR, EACCES, EEXIST, EISDIR, ELOOP
        cmp $-\error, %r8
        je 2f
        .endr
        jmp ask_tracer
2:      xor %ecx, %ecx
1:      mov (%rsi, %rcx), %al
        mov %al, EXTRA_TEXT(%r11, %rcx)
        inc %ecx
        test %al, %al
        jz 2f
        cmp $MAX_TEXT, %ecx
        jb 1b
2:      mov %ecx, EXTRA_PATH_SIZE(%r11)

/* Copies `out_size` bytes, a multiple of 8, if the kernel has just written them. */
.macro copy_out field, target
        pointer \field, 3f
        testb $RULE_COPIES, RULE_FLAGS(%rbp)
        jz 1f
        test %r8, %r8                   /* A copy of nothing may not have read its offsets. */
        jle ask_tracer
1:      test %r8, %r8
        js 3f
        movzwl RULE_OUT_SIZE(%rbp), %ecx
2:      mov -8(%rsi, %rcx), %rax
        mov %rax, \target - 8(%r11, %rcx)
        sub $8, %ecx
        ja 2b
3:
.endm

copy_results:
        copy_out RULE_OUT_SLOT, EXTRA_OUT
        copy_out RULE_OUT2_SLOT, EXTRA_OUT2
        testb $RULE_OPENS, RULE_FLAGS(%rbp)
        jz measure
        test %r8, %r8
        js measure

/* Makes a call of our own from the second exempt address. */
.macro own_call number
        mov $\number, %eax
        lea 9f(%rip), %r9
        jmp make_own_call
9:      mov LANE_RECORD(%rbx), %r11
.endm

/* The new descriptor's identity and name, while it is sure to be open. */
        mov %r11, LANE_RECORD(%rbx)
        mov %r8, %rdi
        lea EXTRA_OUT(%r11), %rsi
        own_call __NR_fstat
        test %rax, %rax
        jnz ask_tracer

        movl $MAX_HANDLE, EXTRA_HANDLE(%r11)
        mov $IN_TRACEE(empty_string), %esi
        lea EXTRA_HANDLE(%r11), %rdx
        lea EXTRA_MOUNT(%r11), %r10
        mov LANE_HANDLE_FLAGS(%rbx), %r8
        or $AT_EMPTY_PATH, %r8
        own_call __NR_name_to_handle_at
        mov %eax, EXTRA_HANDLE_RESULT(%r11)

        /* The descriptor in decimal: first find where it ends, then write it backwards. */
        lea LANE_FD_LINK + FD_LINK_PREFIX_LENGTH(%rbx), %rsi
        mov $10, %ecx
        mov %edi, %eax
1:      xor %edx, %edx
        div %ecx
        inc %rsi
        test %eax, %eax
        jnz 1b
        movb $0, (%rsi)
        mov %edi, %eax
1:      xor %edx, %edx
        div %ecx
        add $'0', %dl
        dec %rsi
        mov %dl, (%rsi)
        test %eax, %eax
        jnz 1b

        lea LANE_FD_LINK(%rbx), %rdi
        mov EXTRA_PATH_SIZE(%r11), %esi
        lea EXTRA_TEXT(%r11, %rsi), %rsi
        mov $MAX_TEXT, %edx
        own_call __NR_readlink
        test %rax, %rax
        jle ask_tracer
        mov %eax, EXTRA_NAME_SIZE(%r11)

        mov LANE_RAX(%rbx), %rax
        cmp $GATE_SIZE, %rax
        jae measure
        add LANE_GATE(%rbx), %rax
        movb $1, (%rax)

measure:
        mov RECORD_STAMP(%r11), %rax
        mov %rax, EXTRA_RETURNED_AT(%r11)
        rdtsc
        mov %eax, RECORD_STAMP(%r11)
        mov %edx, RECORD_STAMP + 4(%r11)
        mov EXTRA_PATH_SIZE(%r11), %eax
        add EXTRA_NAME_SIZE(%r11), %eax
        add $EXTRA_TEXT + 7, %eax
        and $-8, %eax
        jmp publish

make_own_call:
        syscall
label stub_own_call_returned
        jmp *%r9

/* Not exempt, and always traced. The tracer finishes the call and never lets this one run. */
ask_tracer:
        mov $__NR_seccomp, %eax
        mov $-1, %rdi
        syscall
        ud2

publish:
        mov %eax, RECORD_SIZE(%r11)
        add %rax, LANE_HEAD(%rbx)
        mov LANE_SITE(%rbx), %rcx
        mov SITE_RESUME(%rcx), %rcx

/* rcx is where to go. */
label stub_leave
        mov LANE_FLAGS(%rbx), %rax
        add $0x7f, %al                  /* Overflows if seto gave 1. */
        sahf
        .set slot, 0
        .irp argument, rdi, rsi, rdx, r10, r8, r9
        mov LANE_ARGUMENTS + 8 * slot(%rbx), %\argument
        .set slot, slot + 1
        .endr
        mov LANE_RBP(%rbx), %rbp
        mov LANE_RAX(%rbx), %rax
        mov %rbx, %r11
label stub_lane_in_r11
        mov LANE_RBX(%r11), %rbx
        movq $0, LANE_BUSY(%r11)
        jmp *%rcx

        .p2align 3
empty_string:
        .quad 0
label stub_end

/*
 * Each site has a copy of this. It finds the task's lane by its thread pointer, with only rcx and
 * r11 to spare and no instruction that changes the flags.
 */
.macro lane_number
        rdfsbase %rcx
        crc32q IN_TRACEE(empty_string), %rcx
        movzwl %cx, %ecx
        movzbl STUB_INDEX(%rcx), %ecx
        jrcxz fall_back
.endm

        .p2align 3
label trampoline_start
        lane_number
        mov STUB_NEGATED_KEYS(, %rcx, 8), %r11
        rdfsbase %rcx
        lea (%rcx, %r11), %rcx
        jrcxz 1f
fall_back:
        jmp *trampoline_addresses_here + SITE_FALLBACK(%rip)
1:      lane_number
        mov STUB_LANES(, %rcx, 8), %r11
        /* Two threads could give themselves one thread pointer without a call. */
        mov $1, %ecx
        xchg %rcx, LANE_BUSY(%r11)
        jrcxz 1f
        jmp fall_back
1:      lea trampoline_addresses_here(%rip), %rcx
        jmp *stub_address(%rip)

/* The fallback of a site whose own syscall instruction has become the jump. */
label trampoline_call
        syscall
label trampoline_returned
        mov trampoline_addresses_here + SITE_RESUME(%rip), %rcx
        jmp *%rcx

        .p2align 3
stub_address:
        .quad STUB_BASE
label trampoline_addresses
trampoline_addresses_here:
        .quad 0, 0
label trampoline_end

        .section .note.GNU-stack, "", @progbits
