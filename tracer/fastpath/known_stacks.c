/* The stacks that the stub can tell by itself: see struct stack_node. */
#include "tracer/fastpath/state.h"

#include <sys/mman.h>

enum { MOST_NODES = STACK_NODES / 4 * 3, TOP = 1, NO_NODE = STACK_NODES };

static struct stack_node *nodes_of(const struct fast_space *space)
{
    return (struct stack_node *)(space->arena->memory + space->stack_table);
}

static void forget_all(struct fast_space *space)
{
    for (size_t i = 0; i < space->stack_nodes.count; i++)
        nodes_of(space)[space->stack_nodes.items[i]].parent = 0;
    space->stack_nodes.count = 0;
}

static uint64_t where_to_look(const struct stack_clue *clue)
{
    return clue->distance | (clue->is_frame_pointer ? NEXT_IS_FRAME_POINTER : 0) |
           (clue->in_register ? NEXT_IS_IN_REGISTER : 0);
}

/* Returns its index. The parent is set last, since other threads may be searching. */
static uint32_t find_or_add(struct fast_space *space, uint32_t parent, uint64_t word, uint64_t next,
                            uint32_t stack)
{
    struct stack_node *nodes = nodes_of(space);
    uint32_t i = stack_node_home(parent, word);
    for (uint32_t steps = 0; nodes[i].parent; i = (i + 1) % STACK_NODES) {
        if (nodes[i].parent == parent && nodes[i].word == word)
            return nodes[i].next == next && nodes[i].stack == stack ? i : NO_NODE;
        if (++steps == STACK_NODES)
            return NO_NODE;
    }
    nodes[i].word = word;
    nodes[i].next = next;
    nodes[i].stack = stack;
    nodes[i].parent = parent;
    ARRAY_PUSH(space->stack_nodes, i);
    return i;
}

static bool add_trail(struct fast_space *space, const struct stack_trail *trail, uint64_t ip,
                      uint32_t stack)
{
    if (space->stack_nodes.count + trail->clues.count >= MOST_NODES)
        forget_all(space);
    size_t before = space->stack_nodes.count;
    uint32_t parent = TOP;
    for (size_t i = 0; i <= trail->clues.count; i++) {
        bool last = i == trail->clues.count;
        uint32_t node =
            find_or_add(space, parent, i ? trail->clues.items[i - 1].word : ip,
                        last ? 0 : where_to_look(&trail->clues.items[i]), last ? stack : 0);
        if (node == NO_NODE) { /* The same words have been unwound differently. */
            forget_all(space);
            return false;
        }
        parent = node + 2;
    }
    return space->stack_nodes.count > before;
}

/* A block may have been a ring, and punching it out is quicker than clearing it. */
static bool have_table(struct fast_space *space)
{
    void *block = space->stack_table ? NULL : block_take(space->arena, BLOCK_LARGE);
    if (block && madvise(block, LARGE_RING, MADV_REMOVE) == 0)
        space->shared->stacks = space->stack_table = block_offset(space->arena, block);
    return space->stack_table;
}

bool known_stacks_learn(struct fastpath *fastpath, struct tracee *task)
{
    struct event *call = &task->call.event;
    struct stack_trail trail = {0};
    call->stack = stacks_take(fastpath->stacks, task, &trail);
    if (trail.outdates)
        forget_all(task->space->fast);
    bool learnt = call->stack && !trail.broken && have_table(task->space->fast) &&
                  add_trail(task->space->fast, &trail, call->ip, call->stack);
    free(trail.clues.items);
    return learnt;
}

void known_stacks_follow_mapping(struct tracee *task, int64_t result)
{
    if (stacks_follow_mapping(task, result) && task->space->fast)
        forget_all(task->space->fast);
}
