#include "tracer/symbols/cfi_unwinder.h"

#include <dwarf.h>
#include <stdlib.h>

enum { STACK_ROOM = 16 };

/* The operations are those that compilers and C libraries use in unwind data. */
struct evaluation {
    const struct frame_registers *registers;
    struct page_cache *memory;
    uint64_t frame_address;
    uint64_t stack[STACK_ROOM];
    size_t depth;
    bool is_value; /* The result is the register's value, and not where it was saved. */
};

static bool push(struct evaluation *state, uint64_t value)
{
    if (state->depth == STACK_ROOM)
        return false;
    state->stack[state->depth++] = value;
    return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
    return number < MAX_REGISTERS && push(state, state->registers->values[number] + offset);
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool apply(struct evaluation *state, const Dwarf_Op *operation)
{
    uint8_t code = operation->atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return push(state, (uint64_t)(code - DW_OP_lit0));
    if (code >= DW_OP_const1u && code <= DW_OP_consts)
        return push(state, operation->number);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return push_register(state, (uint64_t)(code - DW_OP_breg0), operation->number);
    if (code == DW_OP_bregx)
        return push_register(state, operation->number, operation->number2);
    if (code == DW_OP_call_frame_cfa)
        return push(state, state->frame_address);
    state->is_value = code == DW_OP_regx || code == DW_OP_stack_value;
    if (code == DW_OP_regx)
        return push_register(state, operation->number, 0);

    if (state->depth == 0)
        return false;
    uint64_t *top = &state->stack[state->depth - 1];
    if (code == DW_OP_stack_value)
        return true;
    if (code == DW_OP_plus_uconst)
        return combine(DW_OP_plus, top, operation->number);
    if (code == DW_OP_deref)
        return page_cache_word(state->memory, *top, state->registers->machine->word_size, top);
    return --state->depth > 0 && combine(code, top - 1, *top);
}

static bool evaluate(struct evaluation *state, const Dwarf_Op *operations, size_t count,
                     uint64_t *result)
{
    state->depth = 0;
    state->is_value = false;
    for (size_t i = 0; i < count; i++)
        if (!apply(state, &operations[i]))
            return false;
    if (state->depth > 0)
        *result = state->stack[state->depth - 1];
    return state->depth > 0;
}

/* Leaves `value` alone if the frame has no rule for the register. */
static void recover(struct evaluation *state, Dwarf_Frame *frame, int number, uint64_t *value)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    uint64_t result;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 ||
        !evaluate(state, operations, count, &result))
        return;
    if (state->is_value)
        *value = result;
    else
        page_cache_word(state->memory, result, state->registers->machine->word_size, value);
}

static bool follow_rules(Dwarf_Frame *frame, struct page_cache *memory,
                         struct frame_registers *registers)
{
    const struct frame_layout *machine = registers->machine;
    struct evaluation state = {.registers = registers, .memory = memory};
    struct frame_registers caller = *registers;
    Dwarf_Op *operations;
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &caller.interrupted);
    if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !evaluate(&state, operations, count, &state.frame_address))
        return false;
    caller.values[machine->stack_pointer] = state.frame_address;
    caller.values[machine->program_counter] = 0;
    for (int i = 0; i < machine->program_counter; i++)
        recover(&state, frame, i, &caller.values[i]);
    recover(&state, frame, return_column, &caller.values[machine->program_counter]);
    *registers = caller;
    return true;
}

bool cfi_unwinder_step(Dwarf_CFI *rules, uint64_t address, struct page_cache *memory,
                       struct frame_registers *registers)
{
    Dwarf_Frame *frame;
    if (!rules || dwarf_cfi_addrframe(rules, address, &frame) != 0)
        return false;
    bool stepped = follow_rules(frame, memory, registers);
    free(frame);
    return stepped;
}
