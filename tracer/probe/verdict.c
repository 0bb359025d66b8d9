/*
 * Telling the user of a probe that is set nowhere. Its function may yet come with a library or a
 * program, so that is an error only where it cannot.
 */
#include <unistd.h>

#include "tracer/probe/console.h"
#include "tracer/probe/nearest.h"
#include "tracer/probe/state.h"

struct search {
    struct nearest names, libraries;
    const struct code_file *named, *stripped;
    const struct symbol *old_version;
    size_t files, files_searched;
    bool may_load_code;
};

static void search_file(struct probes *probes, const struct probe_spec *spec,
                        const struct code_file *file, struct search *search)
{
    bool favoured = file->is_program || spec->library;
    search->files_searched++;
    if (favoured && (!search->named || file->module->users))
        search->named = file;
    if (favoured && file->stripped && (!search->stripped || file->module->users))
        search->stripped = file;
    for (size_t i = 0; i < symbols_of(file).count; i++) {
        const struct symbol *symbol = &symbols_of(file).items[i];
        if (symbol->version && symbol_is_named(symbol, spec->symbol))
            search->old_version = symbol;
        if (symbol->kind == SYMBOL_OBJECT || symbol->superseded || (symbol->local && !favoured) ||
            memmem(symbol->name, strlen(symbol->name), ".cold", 5))
            continue;
        char *name = resolve_plain_name(probes, symbol);
        nearest_offer(&search->names, name, favoured);
        free(name);
    }
}

static void search_files(struct probes *probes, const struct probe_spec *spec,
                         struct search *search)
{
    MAP_FOR_EACH (entry, &probes->files.by_module) {
        const struct code_file *file = entry->value;
        search->files += file->path[0] == '/';
        search->may_load_code |= file->may_load_code;
        if (resolve_covers_file(spec, file))
            search_file(probes, spec, file, search);
        else if (spec->library)
            nearest_offer(&search->libraries, basename(file->path), false);
    }
    /* What a static program can do is not to be seen from what it imports. */
    search->may_load_code |= search->files == 1;
}

static void explain(const struct probe_spec *spec, struct search *search, struct buffer *out)
{
    if (!search->files) {
        buffer_add_string(out, "the program's code cannot be read");
    } else if (!search->files_searched) {
        buffer_format(out, "no library or program called %s has been loaded", spec->library);
    } else {
        buffer_format(out, "no such function in %s%s",
                      search->named ? basename(search->named->path) : "the program",
                      spec->library ? "" : " or its libraries");
    }
    if (search->stripped)
        buffer_format(out,
                      "; %s is stripped, so only what it exports has a name (use a build with "
                      "symbols, or install its debug file)",
                      basename(search->stripped->path));
    struct nearest *nearest = search->files_searched ? &search->names : &search->libraries;
    if (nearest->best[0].name)
        buffer_add_string(out, "; nearest: ");
    nearest_finish(nearest, out);
    if (search->old_version && (spec->library || spec->version))
        buffer_format(out, "; there is %s@%s", spec->symbol, search->old_version->version);
}

enum verdict verdict_on(struct probes *probes, const struct probe *probe, bool running,
                        struct failure *reason)
{
    const struct probe_spec *spec = &probe->spec;
    if (probe->placed)
        return PROBE_SET;
    if (failed(&probe->refusal)) {
        failure_set(reason, "probe %s: %s", spec->label, probe->refusal.message);
        return PROBE_WRONG;
    }
    struct search search = {.names.wanted = spec->symbol, .libraries.wanted = spec->library};
    struct buffer text = {0};
    search_files(probes, spec, &search);
    explain(spec, &search, &text);
    failure_set(reason, "probe %s: %s", spec->label, buffer_string(&text));
    nearest_finish(&search.libraries, &text);
    buffer_free(&text);

    if (spec->library)
        return search.files_searched ? PROBE_WRONG : PROBE_WAITING;
    if (running || !search.may_load_code)
        return PROBE_WRONG;
    return search.names.likely_slip ? PROBE_LIKELY_WRONG : PROBE_WAITING;
}

/* The command has run none of its own code yet. A process that was attached to is let go. */
static void give_up(struct probes *probes)
{
    probes_withdraw(probes);
    if (probes->tracees->root)
        kill(probes->tracees->root, SIGKILL);
    else
        probes->requests.interrupt = true;
}

void verdict_at_start(struct probes *probes)
{
    probes->started = true;
    for (size_t i = 0; i < probes->list.count; i++) {
        struct failure reason = {0};
        enum verdict verdict =
            verdict_on(probes, probes->list.items[i], !probes->tracees->launched, &reason);
        if (verdict == PROBE_WRONG) {
            probes->failure = reason;
            give_up(probes);
            return;
        }
        if (verdict == PROBE_LIKELY_WRONG || (verdict == PROBE_WAITING && isatty(STDERR_FILENO)))
            console_complain("%s; waiting for it to be loaded", reason.message);
    }
    if (probes->console)
        console_start(probes->console);
}

void verdict_at_end(struct probes *probes)
{
    for (size_t i = 0; i < probes->list.count; i++) {
        struct failure reason = {0};
        if (verdict_on(probes, probes->list.items[i], true, &reason) != PROBE_SET)
            send_note(probes->capture->consumer, "never set: %s", reason.message);
    }
}
