/* --manifest: what a run read, made and looked for, as JSON or as a depfile. */
#include "analysis/manifest/depfile.h"
#include "analysis/manifest/uses.h"
#include "stctrace/json.h"
#include "stctrace/output_file.h"
#include <unistd.h>

enum { MOST_WARNINGS = 20 };

struct manifest {
    struct sink sink;
    const struct analysis_options *options;
    struct output_file file;
    struct uses uses;
    struct depfile_context context;
    struct text_list warnings;
    int32_t first_pid;
    bool started, command_failed;
};

static void tell_needs(struct sink *sink, struct needs *needs)
{
    (void)sink;
    needs->analysed_calls = true;
}

static void warn(struct manifest *manifest, const char *text)
{
    for (size_t i = 0; i < manifest->warnings.count; i++)
        if (strcmp(manifest->warnings.items[i], text) == 0)
            return;
    if (manifest->warnings.count < MOST_WARNINGS)
        ARRAY_PUSH(manifest->warnings, arena_string(&manifest->uses.tree.arena, text));
}

static void note_start(struct manifest *manifest, const struct event *event)
{
    const struct attachment *command = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
    if (command && !manifest->started)
        buffer_add(&manifest->context.command, command->data, command->size + 1);
    manifest->started = true;
    if (event->start.source == SOURCE_ATTACH)
        warn(manifest, "the program was already running, and what it did before is left out");
    else if (!(event->start.promises & PROMISE_ALL_CALLS))
        warn(manifest, "a log shows only the calls and the processes that it was asked for");
}

static void take_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct manifest *manifest = (struct manifest *)sink;
    uses_add(&manifest->uses, event, effect);
    if (event->kind == EVENT_TASK && !manifest->first_pid)
        manifest->first_pid = event->tid;
    if (event->kind == EVENT_EXIT && event->tid == manifest->first_pid) {
        manifest->command_failed = event->exit.wait_status != 0;
        manifest->first_pid = -1;
    }
    if (event->kind == EVENT_START)
        note_start(manifest, event);
    else if (event->kind == EVENT_TASK && !manifest->context.directory[0])
        manifest->context.directory =
            arena_string(&manifest->uses.tree.arena, event_text(event, SLOT_CWD));
    else if (event->kind == EVENT_NOTE)
        warn(manifest, event_text(event, SLOT_MESSAGE));
    else if (event->kind == EVENT_LOST)
        warn(manifest, "events were lost, so files may be left out");
}

static void add_list(struct buffer *out, const char *key, const struct text_list *texts)
{
    buffer_format(out, "%s\n  \"%s\": [", out->size ? "," : "{", key);
    for (size_t i = 0; i < texts->count; i++) {
        buffer_add_string(out, i ? ",\n    " : "\n    ");
        json_bytes(out, texts->items[i], strlen(texts->items[i]));
    }
    buffer_add_string(out, texts->count ? "\n  ]" : "]");
}

static void write_json(struct buffer *out, const struct manifest_lists *lists,
                       const struct text_list *warnings)
{
    static const char *const keys[] = {
        [LIST_INPUTS] = "inputs",   [LIST_OUTPUTS] = "outputs",   [LIST_TEMPORARY] = "temporary",
        [LIST_REMOVED] = "removed", [LIST_PROGRAMS] = "programs", [LIST_LISTED] = "listed",
        [LIST_MISSING] = "missing"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_list(out, keys[i], &lists->paths[i]);
    if (warnings->count)
        add_list(out, "warnings", warnings);
    buffer_add_string(out, "\n}\n");
}

static bool is_depfile(const struct manifest *manifest)
{
    const char *suffix = strrchr(manifest->context.name, '.');
    return suffix && strcmp(suffix, ".d") == 0;
}

/* A step that fails may not get to its output. The last rule still says why that is stale. */
static bool keeps_last_depfile(const struct manifest *manifest)
{
    return is_depfile(manifest) && manifest->command_failed && !manifest->file.direct &&
           access(manifest->file.path, F_OK) == 0;
}

static void write_manifest(struct manifest *manifest)
{
    struct manifest_lists lists;
    struct buffer text = {0}, warning = {0};
    manifest_lists_make(&lists, &manifest->uses.tree, manifest->options);
    const char *unnamed = NULL;
    if (is_depfile(manifest))
        unnamed = depfile_write(&text, &lists, &manifest->context);
    else
        write_json(&text, &lists, &manifest->warnings);
    fwrite(text.bytes, 1, text.size, manifest->file.stream);
    if (unnamed) {
        buffer_format(&warning, "make cannot name %s, so the step may be run when it need not be",
                      unnamed);
        warn(manifest, warning.bytes);
    }
    for (size_t i = 0; i < manifest->warnings.count; i++)
        print_line(stderr, "stctrace: manifest: ", manifest->warnings.items[i]);
    buffer_free(&text);
    buffer_free(&warning);
    manifest_lists_free(&lists);
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct manifest *manifest = (struct manifest *)sink;
    bool writes = manifest->started && !keeps_last_depfile(manifest);
    if (writes)
        write_manifest(manifest);
    bool written = !writes || output_commit(&manifest->file, failure);
    output_discard(&manifest->file);
    uses_free(&manifest->uses);
    buffer_free(&manifest->context.command);
    free(manifest->warnings.items);
    free(manifest);
    return written;
}

struct sink *manifest_open(const char *path, const struct analysis_options *options,
                           struct failure *failure)
{
    struct manifest *manifest = allocate(1, sizeof *manifest);
    *manifest =
        (struct manifest){.sink = {tell_needs, take_event, NULL, finish, .uses_effects = true},
                          .options = options,
                          .context = {.name = path, .directory = ""}};
    if (output_open(&manifest->file, NULL, path, failure))
        return &manifest->sink;
    free(manifest);
    return NULL;
}
