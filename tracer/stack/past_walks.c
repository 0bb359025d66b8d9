#include "tracer/stack/past_walks.h"

enum { MOST_FRAMES = 1 << 15, MOST_FROM_ONE_START = 8 };

struct past_walk {
    struct past_walk *next; /* An older one with the same key. */
    uint64_t program_counter;
    struct stack_trail trail;
    struct native_walk walk;
};

static uint64_t key_of(const struct frame_registers *start)
{
    return stack_pointer(start) ^ program_counter(start) * 0x9e3779b97f4a7c15U;
}

static void free_chain(struct past_walks *walks, struct past_walk *past)
{
    for (struct past_walk *next; past; past = next) {
        next = past->next;
        walks->frame_count -= past->walk.count;
        free(past->trail.clues.items);
        free(past->walk.frames);
        free(past);
    }
}

void past_walks_clear(struct past_walks *walks)
{
    MAP_FOR_EACH (entry, &walks->by_start)
        free_chain(walks, entry->value);
    map_free(&walks->by_start);
}

void past_walks_add(struct past_walks *walks, const struct frame_registers *start,
                    const struct stack_trail *trail, const struct native_walk *walk)
{
    if (walks->frame_count > MOST_FRAMES)
        past_walks_clear(walks);
    struct past_walk *past = allocate(1, sizeof *past);
    *past = (struct past_walk){map_get(&walks->by_start, key_of(start)),
                               program_counter(start),
                               {.top = trail->top},
                               *walk};
    for (size_t i = 0; i < trail->clues.count; i++)
        ARRAY_PUSH(past->trail.clues, trail->clues.items[i]);
    past->walk.frames = memcpy(allocate(walk->count, sizeof *walk->frames), walk->frames,
                               walk->count * sizeof *walk->frames);
    walks->frame_count += walk->count;
    map_put(&walks->by_start, key_of(start), past);

    for (int kept = 1; past->next && kept < MOST_FROM_ONE_START; kept++)
        past = past->next;
    free_chain(walks, past->next);
    past->next = NULL;
}

const struct native_walk *past_walks_find(const struct past_walks *walks,
                                          const struct frame_registers *start,
                                          struct page_cache *memory)
{
    for (const struct past_walk *past = map_get(&walks->by_start, key_of(start)); past;
         past = past->next)
        if (past->program_counter == program_counter(start) &&
            trail_still_holds(&past->trail, start, memory))
            return &past->walk;
    return NULL;
}
