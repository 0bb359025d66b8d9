/* The walk up a stack. It trusts unwind data, and takes a guess only if it ends at a call. */
#include "tracer/stack/state.h"

typedef bool guess_function(struct page_cache *memory, struct frame_registers *registers);

struct stacks *stacks_create(struct consumer *const *consumer)
{
    struct stacks *stacks = allocate(1, sizeof *stacks);
    stacks->consumer = consumer;
    stacks->python.tree = &stacks->tree;
    modules_init(&stacks->modules);
    return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
    if (!stacks)
        return;
    frame_tree_free(&stacks->tree);
    python_reader_free(&stacks->python);
    map_free(&stacks->python_notes);
    modules_free(&stacks->modules);
    free(stacks);
}

struct modules *stacks_modules(struct stacks *stacks)
{
    return &stacks->modules;
}

void stack_space_destroy(struct stack_space *space)
{
    if (!space)
        return;
    code_map_free(&space->code, &space->stacks->modules);
    python_process_free(&space->python);
    past_walks_clear(&space->past_walks);
    generated_code_free(&space->generated);
    free(space);
}

bool stacks_follow_mapping(const struct tracee *task, int64_t result)
{
    struct stack_space *space = task->space->stack;
    const uint64_t *args = task->call.event.args;
    enum operation operation = syscall_row(task->call.event.call)->operation;
    if (!space || result_is_error(result))
        return false;
    struct modules *modules = &space->stacks->modules;
    bool removed = operation != OP_MAP && code_map_forget(&space->code, modules, args[0], args[1]);
    if (operation != OP_UNMAP)
        removed |= code_map_forget(&space->code, modules, (uint64_t)result,
                                   args[operation == OP_MAP ? 1 : 2]);
    if (removed)
        past_walks_clear(&space->past_walks);
    return removed;
}

/* A return address may be the first byte after its function, and even after its mapping. */
static const struct code_region *region_of(struct stack_space *space,
                                           const struct frame_registers *registers, bool guessed)
{
    uint64_t counter = program_counter(registers);
    if (counter == 0)
        return NULL;
    return code_map_find(&space->code, &space->stacks->modules, space->stacks->memory.tid,
                         counter - !registers->interrupted, guessed);
}

static bool try_guess(struct stack_space *space, guess_function *guess,
                      struct frame_registers *registers)
{
    struct page_cache *memory = &space->stacks->memory;
    struct frame_registers caller = *registers;
    const struct code_region *region =
        guess(memory, &caller) ? region_of(space, &caller, true) : NULL;
    if (!region)
        return false;
    /* A JVM's interpreter pushes the address to return to, and jumps. */
    bool in_jvm = space->generated.named_late &&
                  region->module == &space->stacks->modules.generated &&
                  guess == frame_step_by_frame_pointer;
    struct frame_registers interrupted = caller;
    if (!in_jvm && !frame_follows_call(memory, program_counter(&caller)) &&
        !frame_step_over_signal(memory, &interrupted))
        return false;
    *registers = caller;
    return true;
}

static bool step_for_certain(struct stacks *stacks, struct module *module, uint64_t offset,
                             struct frame_registers *registers)
{
    struct page_cache *memory = &stacks->memory;
    if (module_step(&stacks->modules, module, offset - !registers->interrupted, memory, registers))
        return true;
    /* The unwind data of a signal trampoline does not always begin a byte early, as it should. */
    struct frame_registers caller = *registers;
    if (!module_step(&stacks->modules, module, offset, memory, &caller) || !caller.interrupted)
        return frame_step_over_signal(memory, registers);
    *registers = caller;
    return true;
}

static void trace_certain_step(struct stacks *stacks, struct module *module, uint64_t offset,
                               const struct frame_registers *frame,
                               const struct frame_registers *caller)
{
    struct frame_registers rule = trail_symbols(frame);
    if (module_step(&stacks->modules, module, offset - !frame->interrupted,
                    &stacks->symbolic_memory, &rule))
        trail_add_step(stacks->trail, &rule, frame, caller);
    else
        stacks->trail->broken = true;
}

/* A guess that fails for what it has read may have read anything. `caller` is then NULL. */
static void trace_guess(struct stacks *stacks, guess_function *guess,
                        const struct frame_registers *frame, const struct frame_registers *caller)
{
    struct frame_registers rule = trail_symbols(frame), tried = *frame;
    if (guess == frame_step_by_frame_pointer)
        rule.values[frame->machine->stack_pointer] = rule.values[frame->machine->frame_pointer];
    if (caller && guess(&stacks->symbolic_memory, &rule))
        trail_add_step(stacks->trail, &rule, frame, caller);
    else if (guess == frame_step_by_frame_pointer && !guess(&stacks->memory, &tried))
        trail_note_frame_pointer(stacks->trail, frame);
    else
        stacks->trail->broken = true;
}

static bool step_by_guess(struct stack_space *space, guess_function *guess,
                          struct frame_registers *registers)
{
    const struct frame_registers frame = *registers;
    bool stepped = try_guess(space, guess, registers);
    if (space->stacks->trail)
        trace_guess(space->stacks, guess, &frame, stepped ? registers : NULL);
    return stepped;
}

/* For a frame in code that no ELF file describes. Its address may hold other code next time. */
static void name_generated(struct stack_space *space, const struct tracee *task, uint64_t address,
                           struct native_frame *frame)
{
    struct stacks *stacks = space->stacks;
    struct generated_code *code = &space->generated;
    if (!code->met) {
        code->named_late = code_map_has_file(&space->code, "libjvm.so");
        generated_code_refresh(code, &stacks->tree, task->process->pid, &stacks->memory);
    }
    if (code->map.exists || space->python.readable)
        break_trail(stacks);
    generated_code_name(code, &stacks->tree, &stacks->memory, address, frame);
}

/* Names the frame and moves to its caller. The program counter is then 0 if there is none. */
static struct native_frame take_frame(struct stack_space *space, const struct tracee *task,
                                      const struct code_region *region,
                                      struct frame_registers *registers, bool innermost)
{
    struct stacks *stacks = space->stacks;
    struct module *module = region->module;
    const struct frame_registers frame = *registers;
    uint64_t offset = program_counter(&frame) - region->mapping.start + region->mapping.offset;
    struct native_frame taken = {.bottom = stack_pointer(&frame)};
    if (module->python.present)
        meet_interpreter(space, module, &frame, offset, &taken);
    if (!module->binary)
        name_generated(space, task, program_counter(&frame) - !frame.interrupted, &taken);
    bool stepped = step_for_certain(stacks, module, offset, registers);

    if (stepped && stacks->trail)
        trace_certain_step(stacks, module, offset, &frame, registers);
    /* A handler returns to the start of the signal trampoline, which never called it. */
    bool trampoline = stepped && registers->interrupted && !innermost;
    if (!taken.site)
        taken.site =
            module == &stacks->modules.generated
                ? frame_tree_site(&stacks->tree, module, 0, false)
                : frame_tree_site(&stacks->tree, module, offset, !frame.interrupted && !trampoline);

    stacks->walk.ran_out = !stepped;
    if (!stepped)
        stepped = (innermost && step_by_guess(space, frame_step_from_leaf, registers)) ||
                  step_by_guess(space, frame_step_by_frame_pointer, registers);
    bool stuck = program_counter(registers) == program_counter(&frame) &&
                 stack_pointer(registers) == stack_pointer(&frame);
    if (!stepped || stuck)
        registers->values[frame.machine->program_counter] = 0;
    taken.top = stack_pointer(registers);
    return taken;
}

static void unwind(struct stack_space *space, const struct tracee *task,
                   struct frame_registers *registers)
{
    struct stacks *stacks = space->stacks;
    const struct code_address *nameless = NULL;
    stacks->walk = (struct native_walk){.frames = stacks->frames};
    for (size_t depth = 0; depth < DEEPEST_STACK; depth++) {
        const struct code_region *region = region_of(space, registers, false);
        if (!region) {
            if (program_counter(registers)) { /* There may be code at that address next time. */
                stacks->walk.ran_out = true;
                break_trail(stacks);
            }
            break;
        }
        bool generated = region->module == &stacks->modules.generated;
        struct native_frame frame = take_frame(space, task, region, registers, depth == 0);
        /* Frames of generated code with no names are all alike, so a run of them is kept as one. */
        if (frame.site == nameless)
            stacks->walk.frames[stacks->walk.count - 1].top = frame.top;
        else
            stacks->walk.frames[stacks->walk.count++] = frame;
        bool unnamed =
            generated &&
            frame.site == frame_tree_site(&stacks->tree, &stacks->modules.generated, 0, false);
        nameless = unnamed ? frame.site : NULL;
    }
}

static void take_native_stack(struct stack_space *space, const struct tracee *task,
                              const struct frame_registers *start, struct stack_trail *trail)
{
    struct stacks *stacks = space->stacks;
    const struct native_walk *past = past_walks_find(&space->past_walks, start, &stacks->memory);
    if (past) {
        stacks->walk = *past;
        return;
    }
    struct stack_trail own = {0};
    stacks->trail = !trail && space->python.readable ? &own : trail;
    if (stacks->trail)
        stacks->trail->top = stack_pointer(start);
    struct frame_registers registers = *start;
    unwind(space, task, &registers);
    if (stacks->walk.interpreter && stacks->trail && !stacks->trail->broken && !start->interrupted)
        past_walks_add(&space->past_walks, start, stacks->trail, &stacks->walk);
    free(own.clues.items);
}

uint32_t stacks_take(struct stacks *stacks, struct tracee *task, struct stack_trail *trail)
{
    if (!task->space->stack) {
        task->space->stack = allocate(1, sizeof *task->space->stack);
        task->space->stack->stacks = stacks;
    }
    struct stack_space *space = task->space->stack;
    struct frame_registers registers;
    page_cache_begin(&stacks->memory, task->tid);
    if (!frame_read_registers(&stacks->memory, &registers))
        return 0;

    if (space->generated.met)
        generated_code_refresh(&space->generated, &stacks->tree, task->process->pid,
                               &stacks->memory);
    take_native_stack(space, task, &registers, trail);
    if (trail && space->generated.map.exists && !space->trails_know_of_map)
        trail->outdates = space->trails_know_of_map = true;

    stacks->trail = trail;
    size_t python_count = read_python_frames(space, registers.thread_pointer);
    const struct code_address *sites[DEEPEST_STACK];
    size_t count = weave_stacks(
        &(struct two_stacks){stacks->walk.frames, stacks->python.frames.items, stacks->walk.count,
                             python_count, space->python.layout.minor <= 10},
        sites, COUNT_OF(sites));
    uint32_t id = frame_tree_add(&stacks->tree, sites, count);
    frame_tree_publish(&stacks->tree, *stacks->consumer);
    return id;
}
