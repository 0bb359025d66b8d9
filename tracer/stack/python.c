/*
 * The stopped thread's own frames stand still, but the lists of interpreters and threads that lead
 * to them change under other threads. A thread's state has its pthread_t, which is the thread
 * pointer in glibc and musl. Unlike a thread id, that survives a fork and knows no namespaces.
 */
#include "tracer/stack/python.h"

#include "stctrace/frame_modules.h"

enum { LONGEST_LIST = 1 << 16, SEARCHES = 4, FIRST_ENTRY_OWNER = 3 };

struct python_walk {
    struct python_reader *reader;
    struct prefetcher *memory;
    const struct python_layout *layout;
    uint64_t thread_pointer;
    size_t most;
};

static uint64_t innermost_frame(const struct python_walk *walk, uint64_t state)
{
    const struct python_layout *layout = walk->layout;
    if (layout->thread.frame)
        return prefetch_word(walk->memory, state + layout->thread.frame);
    uint64_t activation = prefetch_word(walk->memory, state + layout->thread.activation);
    return activation ? prefetch_word(walk->memory, activation + layout->activation.frame) : 0;
}

static bool is_own_and_running(const struct python_walk *walk, uint64_t state)
{
    return prefetch_word(walk->memory, state + walk->layout->thread.id) == walk->thread_pointer &&
           innermost_frame(walk, state);
}

/* A thread that is being started has its creator's id at first, and comes before it in the list. */
static uint64_t find_thread_state(const struct python_walk *walk, uint64_t interpreter)
{
    uint64_t state = prefetch_word(walk->memory, interpreter + walk->layout->interpreter.threads);
    uint64_t found = 0;
    for (size_t i = 0; state && i < LONGEST_LIST; i++) {
        if (is_own_and_running(walk, state))
            found = state;
        state = prefetch_word(walk->memory, state + walk->layout->thread.next);
    }
    return found;
}

static bool add_frame(const struct python_walk *walk, uint64_t frame)
{
    struct python_reader *reader = walk->reader;
    struct python_place *place = &reader->place;
    if (!python_place_of(walk->memory, walk->layout, frame, place))
        return false;
    if (place->line)
        ARRAY_PUSH(reader->frames,
                   (struct python_frame){
                       .site = frame_tree_named_site(reader->tree, MODULE_PYTHON,
                                                     buffer_string(&place->function),
                                                     buffer_string(&place->file), place->line)});
    return true;
}

/*
 * One run of the bytecode loop has one frame up to 3.10, and later any number. Its outermost is
 * marked in 3.11. From 3.12 on, an entry frame with no code of its own follows, on the native
 * stack.
 */
static bool add_frames(const struct python_walk *walk, uint64_t state)
{
    const struct python_layout *layout = walk->layout;
    struct prefetcher *memory = walk->memory;
    struct python_reader *reader = walk->reader;
    uint64_t activation =
        layout->thread.activation ? prefetch_word(memory, state + layout->thread.activation) : 0;
    size_t anchored = reader->frames.count;
    uint64_t frame = innermost_frame(walk, state);
    for (size_t i = 0; frame && reader->frames.count < walk->most && i < LONGEST_LIST; i++) {
        uint64_t anchor = 0;
        if (layout->minor >= 12 &&
            prefetch_number(memory, frame + layout->frame.owner, 1) >= FIRST_ENTRY_OWNER) {
            anchor = frame;
        } else if (!add_frame(walk, frame)) {
            return false;
        } else if (layout->minor == 10 ||
                   (layout->minor == 11 &&
                    prefetch_number(memory, frame + layout->frame.is_entry, 1))) {
            anchor = activation;
            activation = prefetch_word(memory, activation + layout->activation.previous);
        }
        while (anchor && anchored < reader->frames.count)
            reader->frames.items[anchored++].anchor = anchor;
        frame = prefetch_word(memory, frame + layout->frame.previous);
    }
    return true;
}

/* A thread may be inside several interpreters. The newest is listed first, and is the inner one. */
static bool add_all_frames(const struct python_walk *walk, struct python_process *process)
{
    const struct python_layout *layout = walk->layout;
    uint64_t interpreter =
        prefetch_word(walk->memory, process->runtime + layout->interpreter.first);
    bool alone = !prefetch_word(walk->memory, interpreter + layout->interpreter.next);
    uint64_t known = (uintptr_t)map_get(&process->thread_states, walk->thread_pointer);
    if (alone && known && is_own_and_running(walk, known) && add_frames(walk, known) &&
        walk->reader->frames.count)
        return true;
    walk->reader->frames.count = 0;
    for (size_t i = 0; interpreter && i < LONGEST_LIST; i++) {
        uint64_t state = find_thread_state(walk, interpreter);
        if (state && alone)
            map_put(&process->thread_states, walk->thread_pointer, (void *)(uintptr_t)state);
        if (state && !add_frames(walk, state))
            return false;
        interpreter = prefetch_word(walk->memory, interpreter + layout->interpreter.next);
    }
    return true;
}

bool python_read_stack(struct python_reader *reader, struct python_process *process, pid_t tid,
                       uint64_t thread_pointer, size_t most, bool expected)
{
    if (!reader->memory)
        reader->memory = prefetcher_create();
    struct python_walk walk = {reader, reader->memory, &process->layout, thread_pointer, most};
    bool sound = true;
    /* A thread that ends during the search takes the rest of the list with it. */
    for (int search = 0; search < (expected ? SEARCHES : 1); search++) {
        reader->frames.count = 0;
        prefetch_begin(reader->memory, tid, &process->plan);
        sound = add_all_frames(&walk, process);
        prefetch_end(reader->memory, &process->plan);
        if (!sound || reader->frames.count)
            break;
    }
    if (!sound)
        reader->frames.count = 0;
    return sound;
}

void python_process_free(struct python_process *process)
{
    map_free(&process->thread_states);
    free(process->plan.items);
    *process = (struct python_process){0};
}

void python_reader_free(struct python_reader *reader)
{
    prefetcher_destroy(reader->memory);
    buffer_free(&reader->place.function);
    buffer_free(&reader->place.file);
    free(reader->frames.items);
}
