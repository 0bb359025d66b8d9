#include "analysis/stats/stack_totals.h"

#include <fnmatch.h>

#include "analysis/stats/own_code.h"

enum { MAX_BLAME = 1 << 20 };

struct blame {
    const struct frame *frame;
    unsigned habit;
    uint32_t subject;
    uint64_t count;
};

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

/* A static program has the library inside it, and any program may have inlined its wrappers. */
static bool is_library(const struct frame *frame)
{
    static const char *const modules[] = {"libc.so*",        "libc-[0-9]*", "libc.musl*",
                                          "libpthread[.-]*", "libstdc++.*", "libc++.*",
                                          "?vdso?"};
    static const char *const functions[] = {
        "__*",    "_IO_*",   "new_do_write", "syscall",  "pread",   "pwrite",
        "open64", "lseek64", "openat64",     "fopen",    "fopen64", "fclose",
        "fread",  "fwrite",  "fflush",       "fgets",    "fputs",   "fprintf",
        "printf", "puts",    "fstatat",      "syscall.*"};
    return matches_any(modules, COUNT_OF(modules), basename(frame->module)) ||
           matches_any(functions, COUNT_OF(functions), frame->function) ||
           syscall_row(syscall_by_name(frame->function, strlen(frame->function)))->classes &
               CLASS_ANALYSED;
}

const struct frame *call_site(const struct frame *frame)
{
    const struct frame *own = own_code_frame(frame);
    if (own)
        return own;
    for (const struct frame *outer = frame; outer; outer = outer->caller)
        if (!is_library(outer))
            return outer;
    return frame;
}

void blame_add(struct stack_totals *totals, const struct frame *frame, unsigned habit,
               uint32_t subject)
{
    uint64_t key = ((uint64_t)subject << 32 | frame->index) * 0x9e3779b97f4a7c15U + habit;
    struct blame *blame;
    while ((blame = map_get(&totals->blame, key)) &&
           (blame->frame != frame || blame->habit != habit || blame->subject != subject))
        key++;
    if (!blame) {
        if (totals->blame.count == MAX_BLAME)
            return;
        blame = arena_take(&totals->arena, sizeof *blame);
        *blame = (struct blame){frame, habit, subject, 0};
        map_put(&totals->blame, key, blame);
    }
    blame->count++;
}

const struct frame *blame_find(const struct stack_totals *totals, unsigned habit, uint32_t subject)
{
    const struct blame *most = NULL;
    MAP_FOR_EACH (entry, &totals->blame) {
        const struct blame *blame = entry->value;
        if (blame->habit == habit && blame->subject == subject &&
            (!most || blame->count > most->count))
            most = blame;
    }
    return most ? call_site(most->frame) : NULL;
}

void stack_totals_free(struct stack_totals *totals)
{
    free(totals->by_frame.items);
    map_free(&totals->blame);
    arena_free(&totals->arena);
}
