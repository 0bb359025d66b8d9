/* Finds CPython on a native stack, and says so where its frames cannot be read. */
#include "tracer/stack/state.h"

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
void meet_interpreter(struct stack_space *space, const struct module *module,
                      const struct frame_registers *registers, uint64_t offset,
                      struct native_frame *frame)
{
    struct stacks *stacks = space->stacks;
    struct python_process *python = &space->python;
    uint64_t address;
    if (!binary_address_of_offset(module->binary, offset, &address))
        return;
    uint64_t runtime = program_counter(registers) - address + module->python.runtime;
    if (!stacks->walk.interpreter && python->runtime != runtime) {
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
    stacks->walk.evaluates |= frame->evaluates;
    stacks->walk.interpreter = module;
}

/* A native stack that has ended early may not have got as far as the interpreter. */
size_t read_python_frames(struct stack_space *space, uint64_t thread_pointer)
{
    struct stacks *stacks = space->stacks;
    if (!stacks->walk.interpreter && !(space->python.readable && stacks->walk.ran_out))
        return 0;
    break_trail(stacks);
    bool sound = python_read_stack(&stacks->python, &space->python, stacks->memory.tid,
                                   thread_pointer, DEEPEST_STACK, stacks->walk.evaluates);
    /* Once a layout has proved right, a failure is that of a frame which is being torn down. */
    if (stacks->walk.interpreter && stacks->python.frames.count)
        first_word_on(stacks, stacks->walk.interpreter);
    else if (stacks->walk.interpreter && (!sound || stacks->walk.evaluates))
        refuse_interpreter(stacks, stacks->walk.interpreter,
                           "this build lays its frames out differently");
    return stacks->python.frames.count;
}
