#include "tracer/input/queue.h"

#include <stdbool.h>

static bool precedes(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

void queue_add(struct queue *queue, struct queue_entry entry)
{
    ARRAY_PUSH(queue->entries, entry);
    struct queue_entry *heap = queue->entries.items;
    size_t hole = queue->entries.count - 1;
    for (; hole > 0 && precedes(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = entry;
}

static void replace_first(struct queue *queue, struct queue_entry entry)
{
    struct queue_entry *heap = queue->entries.items;
    size_t hole = 0, count = queue->entries.count;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &entry))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = entry;
}

void queue_delay_first(struct queue *queue, int64_t time)
{
    struct queue_entry entry = queue->entries.items[0];
    entry.time = time;
    replace_first(queue, entry);
}

void queue_remove_first(struct queue *queue)
{
    replace_first(queue, queue->entries.items[--queue->entries.count]);
}

void queue_free(struct queue *queue)
{
    free(queue->entries.items);
    *queue = (struct queue){0};
}
