/* Which calls the stub takes, and what it copies for each, from the table of calls. */
#include "tracer/arch/numbers.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/fastpath/state.h"

static bool stub_can_do(const struct syscall *row)
{
    switch (row->operation) {
    case OP_READ:
    case OP_WRITE:
    case OP_COPY:
    case OP_SEEK:
    case OP_CLOSE:
    case OP_FCNTL:
    case OP_STAT:
    case OP_LOOKUP:
    case OP_LIST:
    case OP_SYNC:
    case OP_ALLOCATE:
        return true;
    case OP_OPEN:
        return row->slot_of_role[ROLE_FLAGS_POINTER] < 0;
    case OP_TRUNCATE:
        return row->slot_of_role[ROLE_FD] >= 0;
    default:
        return false;
    }
}

static bool stub_copies_all_that_is_printed(const struct syscall *row, const struct needs *needs)
{
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        enum role role = row->arguments[slot].role;
        if ((kind == ARG_BUFFER_IN || kind == ARG_BUFFER_OUT) && needs->string_limit > 0)
            return false;
        if (kind == ARG_POINTER && role != ROLE_STAT && role != ROLE_OFFSET_POINTER &&
            role != ROLE_OFFSET2_POINTER)
            return false;
    }
    return true;
}

static struct rule rule_for(enum call_id call, const struct needs *needs)
{
    const struct syscall *row = syscall_row(call);
    const int8_t *slot = row->slot_of_role;
    bool modelled = needs->analysed_calls && (row->classes & CLASS_ANALYSED);
    bool printed = call_set_has(&needs->contents, call);
    if (call == CALL_mprotect) {
        bool wanted = call_set_has(&needs->calls, call);
        uint8_t flags = RULE_ENABLED | RULE_GUARDS_SITES | (wanted ? 0 : RULE_UNWANTED);
        return (struct rule){flags, -1, -1, -1, -1, -1, 0};
    }
    if (!stub_can_do(row) || !(modelled || call_set_has(&needs->calls, call)) ||
        (printed && !stub_copies_all_that_is_printed(row, needs)))
        return (struct rule){0};

    struct rule rule = {RULE_ENABLED, -1, -1, slot[ROLE_PATH], -1, -1, 0};
    if (modelled) {
        rule.fd_slot = slot[slot[ROLE_FD] >= 0 ? ROLE_FD : ROLE_DIR];
        rule.fd2_slot = slot[ROLE_FD2];
        rule.flags |= row->operation == OP_CLOSE ? RULE_CLOSES : 0;
        rule.flags |= row->operation == OP_OPEN ? RULE_OPENS : 0;
    }
    if (row->operation == OP_STAT) {
        rule.out_slot = slot[ROLE_STAT];
        rule.out_size = (uint16_t)stat_size(call, ABI_X86_64);
    } else if (row->operation == OP_COPY) {
        rule.flags |= RULE_COPIES;
        rule.out_slot = slot[ROLE_OFFSET_POINTER];
        rule.out2_slot = slot[ROLE_OFFSET2_POINTER];
        rule.out_size = sizeof(int64_t);
    } else if (row->operation == OP_FCNTL && printed) {
        rule.flags |= RULE_FLAG_COMMANDS_ONLY;
    }
    if (rule.path_slot >= 0 || rule.out_size)
        rule.flags |= RULE_HAS_EXTRAS;
    return rule;
}

bool rules_build(const struct needs *needs, struct rule rules[RULE_COUNT])
{
    bool any = false;
    for (uint64_t number = 0; number < RULE_COUNT; number++) {
        rules[number] = rule_for(syscall_by_number(ABI_X86_64, number), needs);
        any |= rules[number].flags && !(rules[number].flags & RULE_UNWANTED);
    }
    /* A listing of every call with its data stops for most of them anyway. */
    if (call_set_has(&needs->calls, CALL_UNKNOWN) && !rule_for(CALL_read, needs).flags)
        return false;
    return any;
}
