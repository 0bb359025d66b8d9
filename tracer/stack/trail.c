#include "tracer/stack/trail.h"

enum { SYMBOL_SHIFT = 40, LARGEST_FRAME = 1 << 30 };

static uint64_t symbol_of(int number)
{
    return (uint64_t)(number + 1) << SYMBOL_SHIFT;
}

struct frame_registers trail_symbols(const struct frame_registers *frame)
{
    struct frame_registers symbols = *frame;
    for (int i = 0; i < frame->machine->program_counter; i++)
        symbols.values[i] = symbol_of(i);
    return symbols;
}

void trail_note_frame_pointer(struct stack_trail *trail, const struct frame_registers *frame)
{
    trail->broken |= trail->frame_pointer_lost;
    if (!trail->frame_pointer_noted)
        ARRAY_PUSH(
            trail->clues,
            (struct stack_clue){trail->frame_pointer_at ? trail->frame_pointer_at - trail->top : 0,
                                !trail->frame_pointer_at, true,
                                frame->values[frame->machine->frame_pointer] - trail->top});
    trail->frame_pointer_noted = true;
}

/* The real address that a symbolic one stands for, or 0 if it depends on another register. */
static uint64_t real_address(struct stack_trail *trail, const struct frame_registers *frame,
                             uint64_t symbolic)
{
    int bases[] = {frame->machine->stack_pointer, frame->machine->frame_pointer};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        uint64_t offset = symbolic - symbol_of(bases[i]);
        if (offset + LARGEST_FRAME > 2 * (uint64_t)LARGEST_FRAME)
            continue;
        if (bases[i] == frame->machine->frame_pointer)
            trail_note_frame_pointer(trail, frame);
        uint64_t address = frame->values[bases[i]] + offset;
        return address >= trail->top && (address - trail->top) % sizeof address == 0 ? address : 0;
    }
    return 0;
}

void trail_add_step(struct stack_trail *trail, const struct frame_registers *rule,
                    const struct frame_registers *frame, const struct frame_registers *caller)
{
    int frame_pointer = frame->machine->frame_pointer;
    if (!program_counter(rule)) /* The outermost frame. */
        return;
    uint64_t return_at = real_address(trail, frame, program_counter(rule) ^ SYMBOLIC_CONTENT);
    trail->broken |= !return_at || caller->interrupted ||
                     real_address(trail, frame, stack_pointer(rule)) != stack_pointer(caller);
    ARRAY_PUSH(trail->clues, (struct stack_clue){.distance = return_at - trail->top,
                                                 .word = program_counter(caller)});
    if (rule->values[frame_pointer] == symbol_of(frame_pointer))
        return;
    uint64_t saved_at = real_address(trail, frame, rule->values[frame_pointer] ^ SYMBOLIC_CONTENT);
    trail->frame_pointer_at = saved_at;
    trail->frame_pointer_lost = !saved_at;
    trail->frame_pointer_noted = false;
}

bool trail_still_holds(const struct stack_trail *trail, const struct frame_registers *start,
                       struct page_cache *memory)
{
    if (stack_pointer(start) != trail->top)
        return false;
    for (size_t i = 0; i < trail->clues.count; i++) {
        const struct stack_clue *clue = &trail->clues.items[i];
        uint64_t word = start->values[start->machine->frame_pointer];
        if (!clue->in_register &&
            !page_cache_word(memory, trail->top + clue->distance, sizeof word, &word))
            return false;
        if (word - (clue->is_frame_pointer ? trail->top : 0) != clue->word)
            return false;
    }
    return true;
}
