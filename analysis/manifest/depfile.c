#include "analysis/manifest/depfile.h"

/* No file has this name, so a target that depends on it is never taken to be up to date. */
#define ALWAYS "stctrace-cannot-name-an-input"

/* make takes "a(b)" for a member of an archive, and has no escape for that. */
static bool can_be_named(const char *path)
{
    char last = path[strlen(path) - 1];
    for (const char *c = path; *c; c++)
        if ((unsigned char)*c < ' ')
            return false;
    return last != '\\' && last != ' ' && !(last == ')' && strchr(path, '('));
}

static void add_escaped(struct buffer *out, const char *path, bool target)
{
    size_t backslashes = 0;
    for (const char *c = path; *c; c++) {
        if (*c == '$') {
            buffer_add_byte(out, '$');
        } else if (strchr(" #:;", *c) || *c == (target ? '%' : '|')) {
            /* make undoes the escapes of a semicolon twice. */
            for (size_t i = *c == ';' ? 3 * backslashes + 3 : backslashes + 1; i > 0; i--)
                buffer_add_byte(out, '\\');
        }
        /* Written plainly, it would make the line an assignment. */
        if (*c == '=' && target)
            buffer_add_string(out, "$(strip =)");
        else
            buffer_add_byte(out, *c);
        backslashes = *c == '\\' ? backslashes + 1 : 0;
    }
}

/* NULL unless the path is below the directory. A tilde in front would mean a home directory. */
static const char *below(const char *directory, const char *path)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    bool inside = directory[0] && strncmp(path, directory, length) == 0 && path[length] == '/';
    return inside && path[length + 1] != '~' ? path + length + 1 : NULL;
}

static const char *shortened(const struct depfile_context *context, const char *path)
{
    const char *relative = below(context->directory, path);
    return relative ? relative : path;
}

/* Whether a word that may start with "../" is this path. */
static bool is_spelling_of(const struct depfile_context *context, const char *word,
                           const char *path)
{
    if (word[0] == '/')
        return strcmp(word, path) == 0;
    size_t length = strlen(context->directory);
    for (; strncmp(word, "../", 3) == 0; word += 3)
        while (length && context->directory[--length] != '/')
            continue;
    return strncmp(path, context->directory, length) == 0 && path[length] == '/' &&
           strcmp(path + length + 1, word) == 0;
}

/*
 * make tells targets apart by their spelling. That of the makefile is likely to be on the command
 * line, or to have the depfile's own folder in front.
 */
static const char *spell_target(const struct depfile_context *context, const char *path,
                                struct buffer *scratch)
{
    const struct buffer *command = &context->command;
    for (size_t at = 0; at < command->size; at += strlen(command->bytes + at) + 1)
        if (is_spelling_of(context, command->bytes + at, path))
            return command->bytes + at;
    scratch->size = 0;
    buffer_add(scratch, context->name, (size_t)(basename(context->name) - context->name));
    buffer_add_string(scratch, basename(path));
    if (!below(context->directory, path) && is_spelling_of(context, buffer_string(scratch), path))
        return scratch->bytes;
    return shortened(context, path);
}

/* As "m.o" is of "m.d" and of "m.o.d". */
static bool is_namesake(const char *path, const char *depfile)
{
    const char *name = basename(path), *own = basename(depfile);
    size_t stem = strlen(own) - strlen(".d");
    return strncmp(name, own, stem) == 0 && (!name[stem] || name[stem] == '.');
}

/* ninja looks for its output in the first place. */
static const char *add_targets(struct buffer *out, const struct text_list *targets,
                               const struct depfile_context *context)
{
    const char *left_out = NULL;
    struct buffer scratch = {0};
    for (int namesakes = 1; namesakes >= 0; namesakes--) {
        for (size_t i = 0; i < targets->count; i++) {
            const char *path = targets->items[i];
            if (is_namesake(path, context->name) != namesakes)
                continue;
            if (!can_be_named(path)) {
                left_out = path;
                continue;
            }
            buffer_add_string(out, out->size ? " " : "");
            add_escaped(out, spell_target(context, path, &scratch), true);
        }
    }

    buffer_free(&scratch);
    return left_out;
}

static bool is_named_by(const struct depfile_context *context, const char *word, const char *path)
{
    return strcmp(word, path) == 0 ||
           is_spelling_of(context, word + (strncmp(word, "./", 2) ? 0 : 2), path);
}

const char *depfile_write(struct buffer *out, const struct manifest_lists *lists,
                          const struct depfile_context *context)
{
    const char *target_left_out = add_targets(out, &lists->paths[LIST_TARGETS], context);
    const char *input_left_out = NULL;
    /* A step may leave its output alone when that is right already. Its depfile is likely "$@.d".
     */
    char *stem =
        out->size ? NULL : must_exist(strndup(context->name, strlen(context->name) - strlen(".d")));
    if (stem)
        add_escaped(out, stem[0] ? stem : context->name, true);
    /* A program that stats a whole folder sees the last depfile, which is newer than any target. */
    struct text_list inputs = {0};
    for (size_t i = 0; i < lists->paths[LIST_PREREQUISITES].count; i++) {
        const char *path = lists->paths[LIST_PREREQUISITES].items[i];
        if (!is_named_by(context, context->name, path) &&
            !(stem && is_named_by(context, stem, path)))
            ARRAY_PUSH(inputs, path);
    }
    free(stem);
    buffer_add_byte(out, ':');
    /* An equals sign in the first word would make the line an assignment. */
    for (int with_sign = 0; with_sign <= 1; with_sign++) {
        for (size_t i = 0; i < inputs.count; i++) {
            const char *path = shortened(context, inputs.items[i]);
            if ((strchr(path, '=') != NULL) != with_sign)
                continue;
            if (!can_be_named(path)) {
                input_left_out = path;
                continue;
            }
            bool first = out->bytes[out->size - 1] == ':';
            buffer_add_string(out, " \\\n  ");
            add_escaped(out, path, first && with_sign);
        }
    }
    buffer_add_string(out, input_left_out ? " \\\n  " ALWAYS "\n\n" ALWAYS ":\n" : "\n\n");

    /* With a rule of its own, an input that has been removed makes the target stale, not an error.
     */
    for (size_t i = 0; i < inputs.count; i++) {
        const char *path = shortened(context, inputs.items[i]);
        if (can_be_named(path) && !strpbrk(path, "%=;|*?[<>^`")) {
            add_escaped(out, path, true);
            buffer_add_string(out, ":\n");
        }
    }
    free(inputs.items);
    return input_left_out ? input_left_out : target_left_out;
}
