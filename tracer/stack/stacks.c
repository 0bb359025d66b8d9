/* The walk up a stack. It trusts unwind data, and takes a guess only if it ends at a call. */
#include "tracer/stack/stacks.h"

#include "tracer/stack/code_map.h"
#include "tracer/stack/frame_tree.h"
#include "tracer/stack/generated_site.h"
#include "tracer/stack/perf_map.h"
#include "tracer/stack/weave.h"

enum { DEEPEST_STACK = 512 };

struct stacks {
    struct consumer *const *consumer;
    struct modules modules;
    struct frame_tree tree;
    struct page_cache memory, symbolic_memory;
    struct python_reader python;
    struct map python_notes; /* The modules that there has been a note on, or need be none. */

    /* The walk in hand. */
    struct stack_trail *trail; /* NULL if none is wanted, or it has broken. */
    struct native_frame frames[DEEPEST_STACK];
    size_t frame_count;
    bool ran_out; /* It ended for want of unwind data, and not at the outermost frame. */
    bool evaluates;
    const struct module *interpreter;
};

struct stack_space {
    struct stacks *stacks;
    struct code_map code;
    struct python_process python;
    struct perf_map generated_names;
    bool has_generated_code, trails_know_of_names;
};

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
    perf_map_free(&space->generated_names);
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
    if (!guess(memory, &caller) || !region_of(space, &caller, true))
        return false;
    struct frame_registers interrupted = caller;
    if (!frame_follows_call(memory, program_counter(&caller)) &&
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

/* The stub cannot tell this stack by its native words, so there is no more to be noted of them. */
static void break_trail(struct stacks *stacks)
{
    if (stacks->trail)
        stacks->trail->broken = true;
    stacks->trail = NULL;
}

/* True just once for each module. */
static bool first_word_on(struct stacks *stacks, const struct module *interpreter)
{
    bool first = !map_get(&stacks->python_notes, (uintptr_t)interpreter);
    if (first)
        map_put(&stacks->python_notes, (uintptr_t)interpreter, stacks);
    return first;
}

static void refuse_interpreter(struct stacks *stacks, const struct module *module, const char *why)
{
    if (!first_word_on(stacks, module))
        return;
    char version[32] = "of an old or unknown version";
    if (module->python.version)
        snprintf(version, sizeof version, "%u.%u%s", cpython_major(module->python.version),
                 cpython_minor(module->python.version),
                 (module->python.version & CPYTHON_STAGE) < CPYTHON_CANDIDATE ? " (a prerelease)"
                                                                              : "");
    send_note(
        *stacks->consumer,
        "stacks have native frames only in %s, a Python %s: %s; stctrace reads 64-bit CPython "
        "3.%d to 3.%d",
        module->name, version, why, OLDEST_PYTHON, NEWEST_PYTHON);
}

/* For a frame in a module that holds CPython. `offset` is that of the program counter in its file.
 */
static void meet_interpreter(struct stack_space *space, const struct module *module,
                             const struct frame_registers *registers, uint64_t offset,
                             struct native_frame *frame)
{
    struct stacks *stacks = space->stacks;
    struct python_process *python = &space->python;
    uint64_t address;
    if (!binary_address_of_offset(module->binary, offset, &address))
        return;
    uint64_t runtime = program_counter(registers) - address + module->python.runtime;
    if (!stacks->interpreter && python->runtime != runtime) {
        python_process_free(python);
        python->runtime = runtime;
        python->readable =
            registers->machine->native && module->python.runtime &&
            python_layout_of(module->python.version, stacks->memory.tid, runtime, &python->layout);
        if (!python->readable)
            refuse_interpreter(stacks, module, "its frames are not known");
    }
    if (!python->readable || python->runtime != runtime)
        return;
    const struct symbol *function = binary_function_at(module->binary, address - 1);
    frame->of_interpreter = true;
    /* The compiler may have split the function, and named the parts "NAME.cold" and the like. */
    frame->evaluates = function && strncmp(function->name, CPYTHON_LOOP, strlen(CPYTHON_LOOP)) == 0;
    stacks->evaluates |= frame->evaluates;
    stacks->interpreter = module;
    break_trail(stacks);
}

/* For a frame in code that no ELF file describes. Its address may hold other code next time. */
static void name_generated(struct stack_space *space, const struct tracee *task, uint64_t address,
                           struct native_frame *frame)
{
    if (!space->has_generated_code)
        perf_map_refresh(&space->generated_names, task->process->pid, task->tid);
    space->has_generated_code = true;
    if (space->generated_names.exists)
        break_trail(space->stacks);
    const char *name = perf_map_find(&space->generated_names, address);
    if (name) {
        frame->site = generated_site(&space->stacks->tree, name);
        frame->of_interpreter = is_python_trampoline(name);
    }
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

    stacks->ran_out = !stepped;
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

static void walk(struct stack_space *space, const struct tracee *task,
                 struct frame_registers *registers)
{
    struct stacks *stacks = space->stacks;
    const struct code_address *nameless = NULL;
    stacks->frame_count = 0;
    stacks->interpreter = NULL;
    stacks->evaluates = stacks->ran_out = false;
    for (size_t depth = 0; depth < DEEPEST_STACK; depth++) {
        const struct code_region *region = region_of(space, registers, false);
        if (!region) {
            if (program_counter(registers)) { /* There may be code at that address next time. */
                stacks->ran_out = true;
                break_trail(stacks);
            }
            break;
        }
        bool generated = region->module == &stacks->modules.generated;
        struct native_frame frame = take_frame(space, task, region, registers, depth == 0);
        /* Frames of generated code with no names are all alike, so a run of them is kept as one. */
        if (frame.site == nameless)
            stacks->frames[stacks->frame_count - 1].top = frame.top;
        else
            stacks->frames[stacks->frame_count++] = frame;
        bool unnamed =
            generated &&
            frame.site == frame_tree_site(&stacks->tree, &stacks->modules.generated, 0, false);
        nameless = unnamed ? frame.site : NULL;
    }
}

/* A native stack that has ended early may not have got as far as the interpreter. */
static size_t read_python_frames(struct stack_space *space, uint64_t thread_pointer)
{
    struct stacks *stacks = space->stacks;
    if (!stacks->interpreter && !(space->python.readable && stacks->ran_out))
        return 0;
    break_trail(stacks);
    bool sound = python_read_stack(&stacks->python, &space->python, stacks->memory.tid,
                                   thread_pointer, DEEPEST_STACK, stacks->evaluates);
    /* Once a layout has proved right, a failure is that of a frame which is being torn down. */
    if (stacks->interpreter && stacks->python.frames.count)
        first_word_on(stacks, stacks->interpreter);
    else if (stacks->interpreter && (!sound || stacks->evaluates))
        refuse_interpreter(stacks, stacks->interpreter,
                           "this build lays its frames out differently");
    return stacks->python.frames.count;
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

    stacks->trail = trail;
    if (trail)
        trail->top = stack_pointer(&registers);
    if (space->has_generated_code)
        perf_map_refresh(&space->generated_names, task->process->pid, task->tid);
    uint64_t thread_pointer = registers.thread_pointer;
    walk(space, task, &registers);
    if (trail && space->generated_names.exists && !space->trails_know_of_names)
        trail->outdates = space->trails_know_of_names = true;

    size_t python_count = read_python_frames(space, thread_pointer);
    const struct code_address *sites[DEEPEST_STACK];
    size_t count = weave_stacks(&(struct two_stacks){stacks->frames, stacks->python.frames.items,
                                                     stacks->frame_count, python_count,
                                                     space->python.layout.minor <= 10},
                                sites, COUNT_OF(sites));
    uint32_t id = frame_tree_add(&stacks->tree, sites, count);
    frame_tree_publish(&stacks->tree, *stacks->consumer);
    return id;
}
