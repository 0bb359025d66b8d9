#include "tracer/ebpf/kernel_symbols.h"

#include "tracer/capture/emit.h"
#include "tracer/proc/procfs.h"

static int by_address(const void *left, const void *right)
{
    return descending(((const struct kernel_symbol *)right)->address,
                      ((const struct kernel_symbol *)left)->address);
}

/* Each line is "ADDRESS TYPE NAME", and for a module's "\t[MODULE]". */
static void read_symbols(struct kernel_stacks *stacks, struct capture *capture)
{
    procfs_read("/proc/kallsyms", &stacks->text);
    for (char *rest = stacks->text.bytes, *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (!address || strlen(line) < 4 || !strchr("tTwW", line[1]))
            continue;
        line += strlen(" t ");
        const char *name = strsep(&line, "\t");
        ARRAY_PUSH(stacks->symbols,
                   (struct kernel_symbol){address, name, line ? line : "[kernel]"});
    }
    ARRAY_SORT(stacks->symbols, by_address);
    if (!stacks->symbols.count)
        emit_warning(capture, "the kernel's stacks have no names: /proc/kallsyms hides its "
                              "addresses (kernel.kptr_restrict)");
}

/* A call can be the last instruction of its function. */
static const struct kernel_symbol *symbol_before(const struct kernel_stacks *stacks,
                                                 uint64_t address)
{
    size_t i;
    BINARY_SEARCH(i, stacks->symbols.count, stacks->symbols.items[i].address < address);
    return i ? &stacks->symbols.items[i - 1] : NULL;
}

/* What lies between the tracepoint and the place where the stack is taken. */
static bool is_tracing(const struct kernel_symbol *symbol)
{
    static const char *const prefixes[] = {"bpf_prog_", "bpf_trace_run", "__bpf_trace_",
                                           "__traceiter_", "bpf_get_stack"};
    for (size_t i = 0; symbol && i < COUNT_OF(prefixes); i++)
        if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static void send_frame(struct kernel_stacks *stacks, struct capture *capture, uint32_t id,
                       uint32_t caller, uint64_t address)
{
    const struct kernel_symbol *symbol = symbol_before(stacks, address);
    struct event *event = builder_begin(&capture->scratch, EVENT_FRAME);
    event->frame.id = id;
    event->frame.caller = caller;
    event->frame.module_offset = symbol ? address - stacks->symbols.items[0].address : address;
    event->frame.function_offset = symbol ? address - symbol->address : 0;
    if (symbol)
        builder_attach_string(&capture->scratch, ATTACH_STRING, SLOT_FUNCTION, symbol->name);
    builder_attach_string(&capture->scratch, ATTACH_STRING, SLOT_MODULE,
                          symbol ? symbol->module : "[kernel]");
    capture->consumer->event(capture->consumer, event);
}

uint32_t kernel_stack_id(struct kernel_stacks *stacks, struct capture *capture,
                         const uint64_t *addresses, size_t count)
{
    enum { MOST_TRACING_FRAMES = 5 };
    if (!stacks->text.bytes)
        read_symbols(stacks, capture);
    size_t first = 0;
    for (size_t i = 0; i < count && i < MOST_TRACING_FRAMES; i++)
        first = is_tracing(symbol_before(stacks, addresses[i])) ? i + 1 : first;
    uint32_t id = 0;
    while (count > first) {
        uint64_t address = addresses[--count];
        uint64_t key = (uint64_t)map_index(&stacks->addresses, address) << 32 | id;
        size_t known = stacks->frames.count;
        uint32_t caller = id;
        id = (uint32_t)map_index(&stacks->frames, key) + 1;
        if (stacks->frames.count > known)
            send_frame(stacks, capture, id, caller, address);
    }
    return id;
}

void kernel_stacks_free(struct kernel_stacks *stacks)
{
    buffer_free(&stacks->text);
    free(stacks->symbols.items);
    map_free(&stacks->addresses);
    map_free(&stacks->frames);
}
