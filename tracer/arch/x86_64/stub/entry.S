/*
 * The way into the stub and out of it. Like the syscall instruction, it changes only rax, rcx and
 * r11, and it never touches the program's stack.
 *
 * No signal handler runs in the stub: at any stop the tracer moves the task back to the site, going
 * by the labels here (../evict.c). So the order of instructions around a label matters.
 */
#include "tracer/arch/protocol.h"

        .globl stub_base, stub_entry, program_call, own_call, ask_tracer
        .set stub_base, STUB_BASE

/* struct stub_labels */
        .section .labels, "a"
        .quad stub_entry, saved, leave, restored, returned, result_saved, exempt_end, asked, setup
        .quad stub_tables

.macro each_argument instruction
        .set slot, 0
        .irp register, rdi, rsi, rdx, r10, r8, r9
        \instruction \register
        .set slot, slot + 1
        .endr
.endm
.macro save register
        mov %\register, SLOT_ARGUMENTS + 8 * slot(%r11)
.endm
.macro load register
        mov SLOT_ARGUMENTS + 8 * slot(%r11), %\register
.endm

/* The filter lets through every call that is made from here up to exempt_end. */
        .section .exempt, "ax"

/* int64_t program_call(struct stub_slot *) */
program_call:
        push %rdi
        mov %rdi, %r11
        each_argument load
        mov SLOT_RAX(%r11), %rax
        syscall
returned:
        mov (%rsp), %r11
        mov %rax, SLOT_RAX(%r11)
        movq $1, SLOT_CALLED(%r11)
result_saved:
        pop %rdi
        ret

/* int64_t own_call(a, b, c, d, e, number); a sixth argument is always 0. */
own_call:
        mov %r9, %rax
        mov %rcx, %r10
        xor %r9d, %r9d
        syscall
        ret

/*
 * Makes the calls of stub_tables.setup, with no stack. Each result replaces the call's first
 * argument in a register: r12 keeps the descriptor, r13 the arena, and r14 counts the calls done.
 */
setup:
        mov $stub_tables, %ebx
        xor %r14d, %r14d
1:      lea 8 - SLOT_ARGUMENTS(%rbx), %r11
        each_argument load
        cmp $SETUP_MAP_ARENA, %r14d
        cmove %r12, %r8
        cmp $SETUP_SPARE_CORE, %r14d
        cmove %r13, %rdi
        mov (%rbx), %rax
        cmp $SETUP_COUNT, %r14d
        je finish_setup
        syscall
        cmp $-4095, %rax
        jae 2f
        cmp $SETUP_CREATE_ARENA, %r14d
        cmove %rax, %r12
        cmp $SETUP_MAP_ARENA, %r14d
        cmove %rax, %r13
        add $SETUP_CALL_SIZE, %rbx
        inc %r14d
        jmp 1b
2:      mov $stub_tables + SETUP_COUNT * SETUP_CALL_SIZE + 8 - SLOT_ARGUMENTS, %r11d
        each_argument load
        mov SLOT_ARGUMENTS - 8(%r11), %rax
        jmp finish_setup
exempt_end:

        .text

/*
 * void ask_tracer(struct stub_slot *, number): makes the program's call again, from where the
 * filter gives it to the tracer. That finishes the first, and never lets the second run.
 */
ask_tracer:
        mov %rdi, %r11
        mov %rsi, %rax
        each_argument load
finish_setup:
        syscall
asked:
        ret

/* r11 is the slot, which the trampoline has claimed, and rcx the site's two addresses. */
stub_entry:
        mov %rcx, SLOT_SITE(%r11)
        mov %rax, SLOT_RAX(%r11)
        movq $0, SLOT_CALLED(%r11)
        each_argument save
        .set slot, 0
        .irp register, rsp, rbp, rbx, r12, r13, r14, r15
        mov %\register, SLOT_KEPT + 8 * slot(%r11)
        .set slot, slot + 1
        .endr
        lea SLOT_SIZE(%r11), %rsp
        pushfq
saved:
        cld
        push %r11
        mov %r11, %rdi
        call stub_main

/* The stack holds the slot and the flags, and the slot says where to go. */
leave:
        mov (%rsp), %r11
        pushq 8(%rsp)
        popfq
        each_argument load
        mov SLOT_RAX(%r11), %rax
        mov SLOT_NEXT(%r11), %rcx
        mov SLOT_KEPT(%r11), %rsp
restored:
        movq $0, SLOT_BUSY(%r11)
        mov SLOT_SIZE - 8(%r11), %r11
        jmp *%rcx

        .section .note.GNU-stack, "", @progbits
