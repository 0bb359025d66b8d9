#include "analysis/stats/flame.h"

#include <math.h>
#include <xxhash.h>

#include "stctrace/frame_modules.h"

/* Returns how many nodes it made, and sets each frame's node. */
static uint32_t merge_frames(const struct model *model, struct flame_node *nodes, uint32_t *node_of)
{
    struct map known = {0};
    uint32_t count = 1;
    for (size_t i = 0; i < model_frame_count(model); i++) {
        const struct frame *frame = model_frame(model, i);
        uint32_t parent = frame->caller ? node_of[frame->caller->index] : 0;
        uint64_t key = XXH3_64bits_withSeed(frame->label, strlen(frame->label), parent);
        if (frame_is_of_script(frame))
            key = XXH3_64bits_withSeed(frame->source, strlen(frame->source), key);
        struct flame_node *node = map_get(&known, key);
        if (!node) {
            node = &nodes[count];
            *node = (struct flame_node){.id = count++, .parent = parent, .frame = frame};
            map_put(&known, key, node);
        }
        node_of[i] = node->id;
    }
    map_free(&known);
    return count;
}

static void add_weights(struct flame_node *node, const uint64_t weights[FLAME_WEIGHTS])
{
    for (int i = 0; i < FLAME_WEIGHTS; i++)
        node->weights[i] = add_capped(node->weights[i], weights[i]);
}

static int widest_first(const void *left, const void *right)
{
    const struct flame_node *a = left, *b = right;
    int order = (a->share < b->share) - (a->share > b->share);
    return order ? order : descending(b->id, a->id);
}

struct flame_node *flame_build(const struct results *results, size_t *count)
{
    const struct model *model = results->tally->model;
    struct flame_node *nodes = allocate(model_frame_count(model) + 1, sizeof *nodes);
    uint32_t *node_of = allocate(model_frame_count(model), sizeof *node_of);
    *count = merge_frames(model, nodes, node_of);
    for (size_t i = 0; i < results->stacks.count; i++) {
        const struct stack_result *stack = &results->stacks.items[i];
        add_weights(&nodes[node_of[stack->frame->index]],
                    (uint64_t[]){pair_sum(stack->bytes), stack->calls, stack->time});
    }
    free(node_of);
    for (size_t id = *count - 1; id; id--)
        add_weights(&nodes[nodes[id].parent], nodes[id].weights);
    for (struct flame_node *node = nodes; node < nodes + *count; node++)
        for (int i = 0; i < FLAME_WEIGHTS; i++)
            if (node->weights[i])
                node->share =
                    fmax(node->share, (double)node->weights[i] / (double)nodes->weights[i]);
    qsort(nodes, *count, sizeof *nodes, widest_first);
    while (*count && !nodes[*count - 1].weights[FLAME_CALLS])
        --*count;
    return nodes;
}
