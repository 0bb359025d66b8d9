#include "tracer/stack/generated_site.h"

#include "stctrace/frame_modules.h"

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

const struct code_address *generated_site(struct frame_tree *tree, const char *name)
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
