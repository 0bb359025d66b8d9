#include "analysis/stats/functions.h"

/* A function with no probe on its return, or left by longjmp, is entered and never leaves. */
enum { MAX_DEPTH = 1 << 14, MAX_FUNCTIONS = 4096 };

struct activation {
    struct work thread_then, credited_then;
};

struct presence {
    ARRAY(struct activation) stack;
    struct work credited;
};

struct thread {
    struct work work;
    ARRAY(struct presence) by_function;
};

static uint64_t thread_key(const struct event *event)
{
    return (uint64_t)event->host << 32 | (uint32_t)event->tid;
}

static size_t function_named(struct functions *functions, const char *name, size_t length)
{
    size_t i = 0;
    while (i < functions->list.count &&
           (strncmp(functions->list.items[i].name, name, length) != 0 ||
            functions->list.items[i].name[length]))
        i++;
    if (i == functions->list.count && i < MAX_FUNCTIONS)
        ARRAY_PUSH(functions->list,
                   (struct probed_function){.name = must_exist(strndup(name, length))});
    return i;
}

static void enter(struct presence *presence, const struct work *now)
{
    if (presence->stack.count == MAX_DEPTH) {
        presence->stack.count = MAX_DEPTH / 2;
        memcpy(presence->stack.items, presence->stack.items + MAX_DEPTH / 2,
               MAX_DEPTH / 2 * sizeof *presence->stack.items);
    }
    ARRAY_PUSH(presence->stack, (struct activation){*now, presence->credited});
}

static void leave(struct presence *presence, const struct work *now, struct work *total)
{
    const struct activation *entry = &presence->stack.items[--presence->stack.count];
    for (int i = 0; i < WORK_FIELDS; i++) {
        uint64_t credited =
            entry->credited_then.amount[i] + now->amount[i] - entry->thread_then.amount[i];
        total->amount[i] += credited - presence->credited.amount[i];
        presence->credited.amount[i] = credited;
    }
}

void functions_add_hit(struct functions *functions, const struct event *event)
{
    static const char suffix[] = "%return";
    const char *label = event_string(event, ATTACH_STRING, SLOT_SUBJECT);
    if (!label)
        return;
    size_t length = strlen(label);
    bool returns = length > strlen(suffix) && strcmp(label + length - strlen(suffix), suffix) == 0;
    size_t index = function_named(functions, label, length - (returns ? strlen(suffix) : 0));
    if (index == MAX_FUNCTIONS)
        return;
    struct thread *thread = map_get(&functions->threads, thread_key(event));
    if (!thread)
        map_put(&functions->threads, thread_key(event), thread = allocate(1, sizeof *thread));
    if (event->time > 0 && (uint64_t)event->time > thread->work.amount[WORK_TIME])
        thread->work.amount[WORK_TIME] = (uint64_t)event->time;

    struct presence *presence = &ARRAY_RESERVE(thread->by_function, index + 1)[index];
    struct probed_function *function = &functions->list.items[index];
    if (!returns) {
        function->entries++;
        enter(presence, &thread->work);
    } else if (presence->stack.count) {
        function->returns++;
        leave(presence, &thread->work, &function->inside);
    }
}

struct work *functions_thread_work(const struct functions *functions, const struct event *event)
{
    struct thread *thread = map_get(&functions->threads, thread_key(event));
    return thread ? &thread->work : NULL;
}

static void thread_free(struct thread *thread)
{
    for (size_t i = 0; i < thread->by_function.capacity; i++)
        free(thread->by_function.items[i].stack.items);
    free(thread->by_function.items);
    free(thread);
}

void functions_end_thread(struct functions *functions, const struct event *event)
{
    struct thread *thread = map_remove(&functions->threads, thread_key(event));
    if (thread)
        thread_free(thread);
}

void functions_free(struct functions *functions)
{
    MAP_FOR_EACH (entry, &functions->threads)
        thread_free(entry->value);
    map_free(&functions->threads);
    for (size_t i = 0; i < functions->list.count; i++)
        free(functions->list.items[i].name);
    free(functions->list.items);
}
