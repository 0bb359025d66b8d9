/* Which calls the stub takes, and what it copies for each, from the table of calls. */
#include "tracer/arch/numbers.h"
#include "tracer/capture/identity.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/fastpath/state.h"

#include <assert.h>

static bool stub_can_do(enum call_id call, const struct needs *needs)
{
    const struct syscall *row = syscall_row(call);
    switch (row->operation) {
    case OP_NONE:
    case OP_SPAWN:
    case OP_EXEC:
    case OP_UNSHARE:
    case OP_ASYNC_SETUP:
    case OP_CONNECT:
    case OP_ACCEPT:
        return false;
    case OP_SEND:
    case OP_RECEIVE:
    case OP_SEND_FDS:
    case OP_RECEIVE_FDS:
        return needs->network && !is_batch_of_messages(call) &&
               !call_set_has(&needs->contents, call);
    case OP_NEW_FD:
    case OP_NEW_FD_PAIR: /* What -yy says of a socket can be found only while it is open. */
        return needs->descriptor_names != NAMES_DETAILS;
    default:
        return row->slot_of_role[ROLE_FLAGS_POINTER] < 0;
    }
}

/* Returns false if the listing would show memory that the stub does not copy. */
static bool add_what_is_printed(struct rule *rule, const struct syscall *row,
                                const struct needs *needs)
{
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        if (kind == ARG_POINTER && row->arguments[slot].role == ROLE_NONE)
            return false;
        if ((kind == ARG_BUFFER_IN || kind == ARG_BUFFER_OUT) && needs->string_limit > 0) {
            rule->data = (int8_t)slot;
            rule->flags |= kind == ARG_BUFFER_OUT ? RULE_DATA_OUT : 0;
        }
    }
    rule->flags |= RULE_FLAG_COMMANDS | (needs->descriptor_names ? RULE_ALWAYS_NAMES : 0);
    return true;
}

static void add_pointers(struct rule *rule, enum call_id call)
{
    const int8_t *slot = syscall_row(call)->slot_of_role;
    rule->path[0] = slot[ROLE_PATH];
    rule->path[1] = slot[ROLE_PATH2];
    if (rule->operation == OP_STAT) {
        rule->out[0] = slot[ROLE_STAT];
        rule->out_size = (uint16_t)stat_size(call, native_abis[0].abi);
    } else if (rule->operation == OP_COPY) {
        rule->out[0] = slot[ROLE_OFFSET_POINTER];
        rule->out[1] = slot[ROLE_OFFSET2_POINTER];
        rule->out_size = sizeof(int64_t);
    } else if (rule->operation == OP_NEW_FD_PAIR) {
        rule->out[0] = slot[ROLE_FD_PAIR];
        rule->out_size = 2 * sizeof(int);
    }
}

/* A call that nobody wants has a rule too, if the filter stops it to keep an eye on our memory. */
static bool make_rule(const struct fastpath *fastpath, enum call_id call, struct rule *rule)
{
    const struct needs *needs = &fastpath->capture->needs;
    const struct syscall *row = syscall_row(call);
    const int8_t *slot = row->slot_of_role;
    bool modelled = needs->analysed_calls &&
                    (row->classes & CLASS_ANALYSED || (needs->network && is_socket_call(call)));
    *rule = (struct rule){
        .operation = (uint8_t)row->operation,
        .fd = {slot[slot[ROLE_FD] >= 0 ? ROLE_FD : ROLE_DIR],
               slot[slot[ROLE_FD2] >= 0 ? ROLE_FD2 : ROLE_DIR2]},
        .path = {-1, -1},
        .out = {-1, -1},
        .data = -1,
        .flags_slot = slot[ROLE_FLAGS],
    };

    bool is_checked = call == CALL_mprotect || (call == CALL_madvise && fastpath->watches_mappings);
    if ((!stub_can_do(call, needs) && !is_checked) || call_set_has(&needs->stopped, call))
        return false;
    if (!modelled && !call_set_has(&needs->calls, call))
        return is_checked || (is_mapping_call(call) && !fastpath->stacks);

    rule->flags |= RULE_LOGGED | (modelled ? RULE_MODELLED : 0);
    rule->flags |= call_set_has(&needs->stacks, call) ? RULE_STACK : 0;
    rule->flags |= fastpath->stacks ? RULE_CODE_STOPS : 0;
    rule->flags |= fastpath->watches_mappings ? RULE_WATCHES : 0;
    add_pointers(rule, call);
    return !call_set_has(&needs->contents, call) || add_what_is_printed(rule, row, needs);
}

bool rules_build(struct fastpath *fastpath)
{
    struct stub_tables *tables = &fastpath->tables;
    size_t limit = fastpath->capture->needs.string_limit;
    bool any_logged = false;
    for (uint64_t number = 0; number < CALL_NUMBERS; number++) {
        enum call_id call = syscall_by_number(native_abis[0].abi, number);
        struct rule rule;
        if (!make_rule(fastpath, call, &rule))
            continue;
        ARRAY_PUSH(fastpath->calls, call);
        assert(fastpath->calls.count < MAX_RULES);
        tables->rule_of[number] = (uint8_t)fastpath->calls.count;
        tables->rules[fastpath->calls.count] = rule;
        any_logged |= rule.flags & RULE_LOGGED;
    }
    tables->data_limit = limit < UINT32_MAX ? (uint32_t)limit : UINT32_MAX;
    tables->handle_flags = (uint32_t)identity_handle_flags();
    tables->settled_before = identity_settled_before();
    tables->follows_queues = fastpath->async != NULL;
    uring_sort_opcodes(&fastpath->capture->needs, &tables->plain_requests,
                       &tables->ignored_requests);
    tables->watches_all = fastpath->capture->needs.touches;
    return any_logged;
}
