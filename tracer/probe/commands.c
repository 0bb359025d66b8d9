#include "tracer/probe/commands.h"

#include <ctype.h>
#include <inttypes.h>

#include "stctrace/text.h"
#include "tracer/probe/console.h"
#include "tracer/probe/state.h"

#define QUIT_PATIENCE (2 * SECOND)
#define BLANKS " \t\r"

static size_t count_places(const struct probes *probes, const struct probe *probe)
{
    struct map seen = {0};
    size_t places = 0;
    MAP_FOR_EACH (entry, &probes->tracees->tasks) {
        struct space *space = ((const struct tracee *)entry->value)->space;
        if (!space || !space->probes || map_get(&seen, (uintptr_t)space))
            continue;
        map_put(&seen, (uintptr_t)space, space);
        MAP_FOR_EACH (item, &space->probes->breakpoints) {
            const struct breakpoint *breakpoint = item->value;
            for (size_t i = 0; i < breakpoint->probe_ids.count; i++)
                places += breakpoint_is_in(space, item->key) &&
                          breakpoint->probe_ids.items[i] == probe->id;
        }
    }
    map_free(&seen);
    return places;
}

static void show_probe(struct session *session, const struct probe *probe)
{
    struct buffer line = {0};
    size_t places = count_places(session->probes, probe);
    buffer_format(&line, "probe %" PRIu64 ": ", probe->id);
    spec_describe(&probe->spec, &line);
    buffer_format(&line, " (%" PRIu64 " hit%s", probe->hits, probe->hits == 1 ? "" : "s");
    if (places)
        buffer_format(&line, ", set in %zu place%s)", places, places == 1 ? "" : "s");
    else
        buffer_add_string(&line, probe->placed ? ")" : ", waiting for its code)");
    print_line(session->output, "", buffer_string(&line));
    buffer_free(&line);
}

static bool trace(struct session *session, const char *argument, struct failure *failure)
{
    struct probes *probes = session->probes;
    struct probe_spec spec;
    if (!spec_parse(argument, &spec, failure))
        return false;
    struct probe *probe = probe_by_label(probes, spec.label);
    if (probe)
        probe_change(probes, probe, &spec);
    else
        probe = probe_add(probes, &spec);
    if (verdict_on(probes, probe, true, failure) == PROBE_WRONG) {
        probe_remove(probes, probe);
        return false;
    }
    show_probe(session, probe);
    return true;
}

static void remove_probe(struct session *session, struct probe *probe)
{
    struct buffer line = {0};
    buffer_format(&line, "removed probe %" PRIu64 ": %s", probe->id, probe->spec.label);
    probe_remove(session->probes, probe);
    print_line(session->output, "", buffer_string(&line));
    buffer_free(&line);
}

static bool untrace(struct session *session, const char *argument, struct failure *failure)
{
    struct probes *probes = session->probes;
    struct probe *probe = argument[strspn(argument, "0123456789")]
                              ? probe_by_label(probes, argument)
                              : probe_by_id(probes, strtoull(argument, NULL, 10));
    if (probe)
        remove_probe(session, probe);
    else if (strcmp(argument, "all") == 0)
        while (probes->list.count)
            remove_probe(session, probes->list.items[0]);
    else
        return FAIL(failure, "there is no probe %s; see list", argument);
    return true;
}

#define COMMAND(name)                                                                              \
    static bool name(struct session *session, const char *argument __attribute__((unused)),        \
                     struct failure *failure __attribute__((unused)))

COMMAND(list)
{
    const struct probes *probes = session->probes;
    for (size_t i = 0; i < probes->list.count; i++)
        show_probe(session, probes->list.items[i]);
    if (!probes->list.count)
        fputs("no probes\n", session->output);
    return true;
}

COMMAND(print)
{
    const struct console_outputs *outputs = &session->probes->options->outputs;
    if (!outputs->show_hits(outputs->hits, session->output))
        fputs("no new hits\n", session->output);
    return true;
}

COMMAND(top)
{
    const struct console_outputs *outputs = &session->probes->options->outputs;
    outputs->show_top(outputs->analysis, session->output);
    return true;
}

COMMAND(report)
{
    const struct console_outputs *outputs = &session->probes->options->outputs;
    return outputs->write_report(outputs->analysis, failure);
}

COMMAND(wait_for)
{
    char *end;
    double seconds = strtod(argument, &end);
    if (*end || !(seconds >= 0 && seconds < 1e9))
        return FAIL(failure, "wait takes a number of seconds; got '%s'", argument);
    session->pause_until =
        *argument ? tracees_now(session->probes->tracees) + (int64_t)(seconds * (double)SECOND)
                  : INT64_MAX;
    return true;
}

COMMAND(detach)
{
    probes_withdraw(session->probes);
    session->over = session->probes->requests.leave = true;
    return true;
}

void commands_quit(struct session *session)
{
    struct probes *probes = session->probes;
    probes_withdraw(probes);
    session->over = true;
    session->leave_at = tracees_now(probes->tracees) + QUIT_PATIENCE;
    probes->requests.interrupt = true;
    if (probes->tracees->root)
        kill(probes->tracees->root, SIGTERM);
}

COMMAND(quit)
{
    commands_quit(session);
    return true;
}

static bool help(struct session *session, const char *argument, struct failure *failure);

// clang-format off
#define COMMANDS(X) \
    X("trace", "WHERE [PID] [REG name]... [STACK]", trace, "set a probe, or change its captures") \
    X("untrace", "WHERE|NUMBER|all", untrace, "remove a probe") \
    X("list", "", list, "the probes, with their counts") \
    X("print", "", print, "the hits since the last print") \
    X("top", "", top, "the busiest files so far") \
    X("report", "", report, "write the report so far") \
    X("wait", "[SECONDS]", wait_for, "read no command for so long, or until the end") \
    X("detach", "", detach, "remove all probes, and leave the program running") \
    X("quit", "", quit, "the same, but a command that stctrace started gets SIGTERM") \
    X("help", "", help, "this text")
#define AS_ROW(name, arguments, run, summary) {name, arguments, run, summary},
#define AS_NAME(name, ...) name,
// clang-format on

static const struct command {
    const char *name, *arguments;
    bool (*run)(struct session *session, const char *argument, struct failure *failure);
    const char *summary;
} commands[] = {COMMANDS(AS_ROW)};

const char *const command_names[] = {COMMANDS(AS_NAME) NULL};

COMMAND(help)
{
    enum { COLUMN = 18 };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        int width = fprintf(session->output, "%s %s", commands[i].name, commands[i].arguments);
        fprintf(session->output, "%s%*s%s\n", width < COLUMN ? "" : "\n",
                width < COLUMN ? COLUMN - width : COLUMN, "", commands[i].summary);
    }
    fputs("WHERE is SYMBOL, SYMBOL+OFFSET, LIBRARY:SYMBOL, SYMBOL%return or syscall:NAME;\n"
          "with --ebpf, it is kernel:TRACEPOINT.\n",
          session->output);
    return true;
}

static bool run(struct session *session, const char *name, const char *argument,
                struct failure *failure)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const struct command *command = &commands[i];
        if (strcmp(command->name, name) != 0)
            continue;
        if (*argument ? !command->arguments[0] : isalpha((unsigned char)command->arguments[0]))
            return FAIL(failure, "usage: %s %s", name, command->arguments);
        return command->run(session, argument, failure);
    }
    return FAIL(failure, "there is no command %s; see help", name);
}

void commands_run(struct session *session, char *line)
{
    for (size_t end = strlen(line); end > 0 && strchr(BLANKS, line[end - 1]);)
        line[--end] = '\0';
    char *argument = line + strspn(line, BLANKS);
    const char *name = strsep(&argument, BLANKS);
    struct failure failure = {0};
    if (*name && *name != '#' &&
        !run(session, name, argument ? argument + strspn(argument, BLANKS) : "", &failure))
        console_complain("%s", failure.message);
    fflush(session->output);
}
