#include "tracer/stack/generated_code.h"

#include "stctrace/frame_modules.h"

/* The code is kept to tell whether the address has been given to another function since. */
struct waiting_frame {
    struct code_address *site;
    uint64_t code[2];
};

/* V8 writes "JS:*load /app/main.js:12:3". The mark is the compiler's tier, and is left out. */
static const char *after_v8_prefix(const char *name)
{
    static const char *const prefixes[] = {
        "JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], length) == 0)
            return name + length + strspn(name + length, "~^+*'");
    }
    return NULL;
}

/* Both the function's name and the file's may hold spaces. */
static char *space_before_source(char *text)
{
    for (char *space = text; (space = strchr(space, ' ')); space++)
        if (space[1] == '/' || strncmp(space + 1, "file://", strlen("file://")) == 0)
            return space;
    return strrchr(text, ' ');
}

/* Cuts ":LINE" or ":LINE:COLUMN" off, and returns the line; 0 if there is none. */
static uint64_t take_line(char *source)
{
    uint64_t line = 0;
    for (int i = 0; i < 2; i++) {
        char *colon = strrchr(source, ':');
        if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
            break;
        line = strtoull(colon + 1, NULL, 10);
        *colon = '\0';
    }
    return line;
}

static const struct code_address *site_named(struct frame_tree *tree, const char *name)
{
    const char *rest = after_v8_prefix(name);
    char *function = rest ? copy_string(rest) : NULL;
    char *space = function ? space_before_source(function) : NULL;
    uint64_t line = space ? take_line(space + 1) : 0;
    if (line)
        *space = '\0';
    const struct code_address *site =
        line ? frame_tree_named_site(tree, MODULE_GENERATED, function[0] ? function : "(anonymous)",
                                     space + 1, line)
             : frame_tree_named_site(tree, MODULE_GENERATED, name, NULL, 0);
    free(function);
    return site;
}

static bool is_unchanged(const struct waiting_frame *waiting, struct page_cache *memory,
                         uint64_t address)
{
    uint64_t code[COUNT_OF(waiting->code)];
    return page_cache_read(memory, address + 1, code, sizeof code) &&
           memcmp(code, waiting->code, sizeof code) == 0;
}

void generated_code_refresh(struct generated_code *code, struct frame_tree *tree, pid_t pid,
                            struct page_cache *memory)
{
    code->met = true;
    if (!perf_map_refresh(&code->map, pid, memory->tid))
        return;
    struct map still_waiting = {0};
    MAP_FOR_EACH (entry, &code->waiting) {
        struct waiting_frame *waiting = entry->value;
        const char *name = perf_map_find(&code->map, entry->key);
        if (!name) {
            map_put(&still_waiting, entry->key, waiting);
            continue;
        }
        if (is_unchanged(waiting, memory, entry->key))
            frame_tree_name_late(tree, waiting->site, site_named(tree, name));
        free(waiting);
    }
    map_free(&code->waiting);
    code->waiting = still_waiting;
}

static const struct code_address *waiting_site(struct generated_code *code, struct frame_tree *tree,
                                               struct page_cache *memory, uint64_t address)
{
    struct waiting_frame *waiting = map_get(&code->waiting, address);
    if (waiting && is_unchanged(waiting, memory, address))
        return waiting->site;
    if (!waiting)
        map_put(&code->waiting, address, waiting = allocate(1, sizeof *waiting));
    page_cache_read(memory, address + 1, waiting->code, sizeof waiting->code);
    return waiting->site = frame_tree_blank_site(tree, MODULE_GENERATED);
}

void generated_code_name(struct generated_code *code, struct frame_tree *tree,
                         struct page_cache *memory, uint64_t address, struct native_frame *frame)
{
    const char *name = perf_map_find(&code->map, address);
    if (name) {
        frame->site = site_named(tree, name);
        /* CPython's -X perf wraps each function in a trampoline, which repeats a Python frame. */
        frame->of_interpreter = strncmp(name, "py::", strlen("py::")) == 0;
    } else if (code->named_late) {
        frame->site = waiting_site(code, tree, memory, address);
    }
}

void generated_code_free(struct generated_code *code)
{
    MAP_FOR_EACH (entry, &code->waiting)
        free(entry->value);
    map_free(&code->waiting);
    perf_map_free(&code->map);
}
