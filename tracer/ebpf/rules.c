/* What the kernel's programs do for each call, from the table of calls and the outputs' needs. */
#include <sys/socket.h>

#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/async/decoding.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/ebpf/state.h"

/* A row does not give the size of a structure. Few are larger than this. */
enum { STRUCTURE_GUESS = 512 };

static bool has_operand_in_memory(enum call_id call)
{
    enum operation operation = syscall_row(call)->operation;
    return operation == OP_IOCTL || operation == OP_FCNTL || call == CALL_futex ||
           call == CALL_futex_time64 || call == CALL_prctl || call == CALL_arch_prctl ||
           operation == OP_SPAWN;
}

/* What the model needs of an argument. */
static struct copy_rule copy_for_model(enum call_id call, enum abi abi,
                                       const struct argument *argument)
{
    if (argument->kind == ARG_PATH || argument->role == ROLE_PATH || argument->role == ROLE_PATH2)
        return (struct copy_rule){COPY_STRING, COPY_ON_ENTRY, LONGEST_COPY};
    switch (argument->role) {
    case ROLE_OFFSET_POINTER:
    case ROLE_OFFSET2_POINTER:
    case ROLE_FLAGS_POINTER:
        return (struct copy_rule){COPY_FIXED, COPY_ON_ENTRY, sizeof(uint64_t)};
    case ROLE_RESULT_POINTER:
    case ROLE_FD_PAIR:
        return (struct copy_rule){COPY_FIXED, COPY_ON_EXIT, sizeof(uint64_t)};
    case ROLE_STAT:
        return (struct copy_rule){COPY_FIXED, COPY_ON_EXIT, (uint16_t)stat_size(call, abi)};
    default:
        if (argument->role == ROLE_VALUE && syscall_row(call)->operation == OP_IOCTL)
            return (struct copy_rule){COPY_FIXED, COPY_ON_ENTRY, 4 * sizeof(uint64_t)};
        return (struct copy_rule){0};
    }
}

static struct copy_rule copy_for_listing(const struct syscall *row, const struct argument *argument,
                                         bool has_operand, uint16_t limit)
{
    enum { BOTH = COPY_ON_ENTRY | COPY_ON_EXIT };
    uint16_t past_limit = MIN(limit + 1, LONGEST_COPY); /* One more shows that a string goes on. */
    switch (argument->kind) {
    case ARG_STRING:
        return (struct copy_rule){COPY_STRING, COPY_ON_ENTRY, LONGEST_COPY};
    case ARG_BUFFER_IN:
        return (struct copy_rule){COPY_COUNTED, COPY_ON_ENTRY, past_limit};
    case ARG_BUFFER_OUT:
        return (struct copy_rule){row->classes & CLASS_DESC ? COPY_RESULT : COPY_FIXED,
                                  COPY_ON_EXIT,
                                  row->classes & CLASS_FILE ? LONGEST_COPY : past_limit};
    case ARG_POINTER:
        if (row->operation == OP_EXEC)
            return (struct copy_rule){COPY_WORDS, COPY_ON_ENTRY, past_limit};
        if (row->operation == OP_READ || row->operation == OP_WRITE)
            return (struct copy_rule){COPY_VECTOR, BOTH, past_limit};
        if (argument->role == ROLE_MESSAGE)
            return (struct copy_rule){COPY_MESSAGE, BOTH, past_limit};
        if (row->operation == OP_LIST)
            return (struct copy_rule){COPY_RESULT, COPY_ON_EXIT, LONGEST_COPY};
        return (struct copy_rule){COPY_FIXED, BOTH, STRUCTURE_GUESS};
    case ARG_ULONG:
    case ARG_ADDRESS:
        return has_operand ? (struct copy_rule){COPY_FIXED, BOTH, STRUCTURE_GUESS}
                           : (struct copy_rule){0};
    default:
        return (struct copy_rule){0};
    }
}

static struct copy_rule choose_copy(const struct needs *needs, enum call_id call, enum abi abi,
                                    int slot)
{
    const struct syscall *row = syscall_row(call);
    const struct argument *argument = &row->arguments[slot];
    struct copy_rule copy = {0};
    if (call_set_has(&needs->contents, call))
        copy = copy_for_listing(row, argument, has_operand_in_memory(call),
                                (uint16_t)needs->string_limit);
    if (needs->network && is_batch_of_messages(call) && slot == 1)
        return (struct copy_rule){COPY_FIXED, COPY_ON_ENTRY | COPY_ON_EXIT, LONGEST_COPY};
    if (!copy.form && needs->network && is_socket_call(call) && argument->kind == ARG_POINTER)
        return (struct copy_rule){COPY_FIXED, COPY_ON_ENTRY | COPY_ON_EXIT,
                                  sizeof(struct sockaddr_storage)};
    return copy.form ? copy : copy_for_model(call, abi, argument);
}

static void add_arguments(struct call_rule *rule, const struct needs *needs, enum call_id call,
                          enum abi abi)
{
    const struct syscall *row = syscall_row(call);
    size_t descriptors = 0;
    for (int slot = 0, index = 0; slot < row->argument_count && index < CALL_REGISTERS;
         slot++, index++) {
        const struct argument *argument = &row->arguments[slot];
        rule->copies[index] = choose_copy(needs, call, abi, slot);
        rule->duties |= rule->copies[index].form ? DUTY_COPY : 0;
        if (argument->role == ROLE_FD_PAIR)
            rule->pair = (uint8_t)index;
        /* The model's first file is a copy's source, whichever argument that is. */
        if (row->operation == OP_COPY && argument->kind == ARG_FD)
            rule->descriptors[argument->role == ROLE_FD2] = (int8_t)index;
        else if ((argument->kind == ARG_FD || argument->kind == ARG_DIRFD) && descriptors < 2)
            rule->descriptors[descriptors++] = (int8_t)index;
        index += argument->kind == ARG_SPLIT_INT64 ||
                 (argument->kind == ARG_INT64 && abi_is_32_bit(abi));
    }
    if (!needs->analysed_calls)
        rule->descriptors[0] = rule->descriptors[1] = -1;
}

static uint16_t duties_of_operation(enum call_id call)
{
    const struct syscall *row = syscall_row(call);
    switch (row->operation) {
    case OP_READ:
    case OP_WRITE:
        return row->slot_of_role[ROLE_OFFSET] < 0 || row->slot_of_role[ROLE_FLAGS] >= 0
                   ? DUTY_POSITIONS
                   : 0;
    case OP_COPY: /* It changes the offsets that it points to. */
        return DUTY_POSITIONS | DUTY_ANNOUNCE;
    case OP_CLOSE:
        return DUTY_CLOSE;
    case OP_CLOSE_RANGE:
        return DUTY_CLOSE_RANGE;
    case OP_DUP:
        return DUTY_REPLACE;
    case OP_NEW_FD_PAIR:
        return DUTY_NEW_PAIR;
    case OP_CHDIR:
        return DUTY_NEW_FOLDER;
    case OP_SPAWN:
        return DUTY_ANNOUNCE;
    case OP_EXEC:
        return DUTY_ANNOUNCE | DUTY_EXEC;
    default:
        return row->result == RESULT_FD ? DUTY_NEW_FILE : 0;
    }
}

static bool reaps_aio(enum call_id call)
{
    return call == CALL_io_getevents || call == CALL_io_pgetevents ||
           call == CALL_io_pgetevents_time64;
}

static struct call_rule make_rule(const struct needs *needs, enum call_id call, enum abi abi)
{
    const struct syscall *row = syscall_row(call);
    struct call_rule rule = {.descriptors = {-1, -1}};
    bool listed = call_set_has(&needs->calls, call);
    bool modelled = needs->analysed_calls &&
                    (row->classes & CLASS_ANALYSED || (needs->network && is_socket_call(call)));
    /* i386's first mmap has its arguments in memory. */
    if ((!listed && !modelled) || (call == CALL_mmap && abi == ABI_I386))
        return rule;
    rule.duties = DUTY_REPORT | duties_of_operation(call);
    rule.duties |= modelled ? DUTY_METER : 0;
    rule.duties |= listed ? DUTY_ANNOUNCE : row->operation == OP_IOCTL ? DUTY_FEW_IOCTLS : 0;
    rule.duties |= call == CALL_io_submit ? DUTY_AIO_SUBMIT : reaps_aio(call) ? DUTY_AIO_REAP : 0;
    add_arguments(&rule, needs, call, abi);
    if (rule.duties & DUTY_FEW_IOCTLS)
        rule.descriptors[1] = 2; /* The source of FICLONE. */
    return rule;
}

static void sort_opcodes(const struct needs *needs, struct kernel_settings *settings)
{
    for (uint8_t opcode = 0; opcode < 64; opcode++) {
        struct event event = {0};
        uring_decode(needs, &(struct uring_entry){.opcode = opcode}, &event);
        uint64_t bit = UINT64_C(1) << opcode;
        bool has_path = event_slot(&event, ROLE_PATH) >= 0;
        settings->opcodes_with_file |= event_slot(&event, ROLE_FD) >= 0 || has_path ? bit : 0;
        settings->opcodes_with_paths |= has_path ? bit : 0;
        settings->opcodes_that_open |= syscall_row(event.call)->operation == OP_OPEN ? bit : 0;
    }
}

static bool is_empty(const void *set, size_t size)
{
    const char *bytes = set;
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* NULL if there is none. */
static const char *find_impossible_option(const struct live_options *options,
                                          const struct needs *needs)
{
    const struct {
        bool given;
        const char *name;
    } cases[] = {
        {options->tampering.rules.count, "--inject and --fault"},
        {options->attach_filter, "--attach-filter"},
        {options->detach_on_exec, "-b"},
        {options->kill_on_exit, "--kill-on-exit"},
        {options->daemon, "-D"},
        {options->command && options->pids.count, "-p together with a command"},
        {call_set_count(&needs->stacks), "--stacks and -k"},
        {needs->touches, "--touches"},
        {needs->descriptor_names == NAMES_DETAILS, "-yy"},
        {needs->process_ids, "-Y and --decode-pids"},
        {needs->unabridged, "-v"},
        {needs->string_limit > LONGEST_COPY, "-s above 4096"},
        {!is_empty(&needs->dumped_reads, sizeof needs->dumped_reads) ||
             !is_empty(&needs->dumped_writes, sizeof needs->dumped_writes),
         "-e read= and -e write="},
        {call_set_count(&needs->registers), "-e raw="},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (cases[i].given)
            return cases[i].name;
    return NULL;
}

bool rules_settle(struct ebpf *ebpf, struct failure *failure)
{
    const struct needs *needs = &ebpf->capture->needs;
    struct kernel_settings *settings = &ebpf->settings;
    const char *impossible = find_impossible_option(ebpf->tracer->options, needs);
    if (impossible)
        return FAIL(failure, "--ebpf never stops the program, so it cannot serve %s", impossible);
    for (size_t i = 0; i < COUNT_OF(native_abis); i++) {
        enum abi abi = native_abis[i].abi;
        for (uint64_t number = 0; number < RULED_NUMBERS; number++)
            settings->rules[i][number] = make_rule(needs, syscall_by_number(abi, number), abi);
    }
    sort_opcodes(needs, settings);
    settings->reports_schedule = needs->kernel_events;
    return true;
}
