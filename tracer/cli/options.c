#include "tracer/cli/options.h"

#include <getopt.h>

#include "stctrace/buffer.h"

const struct option_group *const option_groups[] = {&source_options,         &output_options,
                                                    &probe_option_group,     &listing_option_group,
                                                    &tampering_option_group, NULL};

enum { FIRST_LONG_CODE = 256 };

struct getopt_tables {
    struct buffer letters;
    ARRAY(struct option) names;
    ARRAY(const struct option_spec *) specs; /* Indexed by code - FIRST_LONG_CODE. */
};

bool option_set_flag(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure)
{
    (void)value, (void)failure;
    *(bool *)((char *)options + spec->field) = true;
    return true;
}

bool option_set_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure)
{
    (void)failure;
    memcpy((char *)options + spec->field, &value, sizeof value);
    return true;
}

bool option_add_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct failure *failure)
{
    (void)failure;
    ARRAY_PUSH(*(struct text_list *)((char *)options + spec->field), value);
    return true;
}

static int value_rule(const struct option_spec *spec)
{
    if (!spec->value)
        return no_argument;
    return spec->value[0] == '[' ? optional_argument : required_argument;
}

static void add_spec(struct getopt_tables *tables, const struct option_spec *spec)
{
    int code = FIRST_LONG_CODE + (int)tables->specs.count;
    ARRAY_PUSH(tables->specs, spec);
    if (spec->name)
        ARRAY_PUSH(tables->names, (struct option){spec->name, value_rule(spec), NULL, code});
    if (spec->letter)
        buffer_format(&tables->letters, "%c%s", spec->letter,
                      value_rule(spec) == required_argument ? ":" : "");
}

static const struct option_spec *find_spec(const struct getopt_tables *tables, int code)
{
    for (size_t i = 0; i < tables->specs.count; i++)
        if (code == FIRST_LONG_CODE + (int)i || code == tables->specs.items[i]->letter)
            return tables->specs.items[i];
    return NULL;
}

static bool refuse_option(int code, const char *word, struct failure *failure)
{
    if (code == ':')
        return FAIL(failure, "%s needs a value; see stctrace --help", word);
    if (optopt >= FIRST_LONG_CODE)
        return FAIL(failure, "%s: this option takes no value; see stctrace --help", word);
    if (optopt)
        return FAIL(failure, "unknown option -%c; see stctrace --help", optopt);
    return FAIL(failure, "unknown or ambiguous option %s; see stctrace --help", word);
}

/* A command's own options are not ours, but options may follow the files of a replay. */
static bool read_words(struct options *options, struct getopt_tables *tables, int argc, char **argv,
                       struct failure *failure)
{
    size_t operands = 0;
    optind = opterr = 0;
    for (;;) {
        int code = getopt_long(argc, argv, tables->letters.bytes, tables->names.items, NULL);
        if (code == -1) {
            if (!(options->replaying || options->comparing) || optind >= argc ||
                strcmp(argv[optind - 1], "--") == 0)
                break;
            argv[1 + operands++] = argv[optind++];
            continue;
        }
        const struct option_spec *spec = find_spec(tables, code);
        if (!spec)
            return refuse_option(code, argv[optind - 1], failure);
        if (!spec->apply(options, spec, optarg, failure))
            return false;
    }
    if (options->replaying || options->comparing) {
        while (optind < argc)
            argv[1 + operands++] = argv[optind++];
        options->replay.paths = argv + 1;
        options->replay.path_count = operands;
    } else if (optind < argc) {
        options->live.command = argv + optind;
    }
    return true;
}

static bool check_comparison(const struct options *options, struct failure *failure)
{
    const struct analysis_options *analysis = &options->analysis;
    const struct live_options *live = &options->live;
    if (options->replay.path_count != 2)
        return FAIL(failure,
                    "--compare takes two runs, OLD and NEW: report folders, recordings or logs");
    if (options->replaying || live->pids.count || live->user || live->environment.count ||
        live->daemon || live->tampering.rules.count || probes_asked_for(&live->probes))
        return FAIL(failure, "--compare reads two finished runs, and goes with no other source");
    if (options->listing.asked_for || options->recording || options->timeline || options->ctf ||
        options->top || options->manifest || analysis->references_export || analysis->fio_export ||
        analysis->tables || analysis->figures)
        return FAIL(failure, "--compare has one output, --out DIR; use --replay for the others");
    return true;
}

static bool check_source(const struct options *options, struct failure *failure)
{
    const struct live_options *live = &options->live;
    if (options->comparing)
        return check_comparison(options, failure);
    if (live->daemon && options->limits.count)
        return FAIL(failure,
                    "-D leaves the exit status to the command, so it does not go with --fail-if");
    if (options->replaying && !options->replay.path_count)
        return FAIL(failure, "--replay needs a file to read, or - for standard input");
    if (options->replaying && live->pids.count)
        return FAIL(failure, "--replay and -p are two sources; give one");
    if (live->attach_filter && (!live->pids.count || live->no_seccomp))
        return FAIL(failure, "--attach-filter goes with -p, and not with --no-seccomp");
    if (live->attach_filter && (options->listing.call_limit || live_rules_out_filter(live)))
        return FAIL(failure, "--attach-filter does not go with a command, -b, -I, --syscall-limit "
                             "or an injected signal");
    if (live->kill_on_exit && (live->pids.count || options->replaying))
        return FAIL(failure, "--kill-on-exit goes with a command, and not with -p");
    if (live->daemon && live->probes.console)
        return FAIL(failure,
                    "-D leaves the terminal to the command, so it does not go with --console");
    if (options->replaying && (live->tampering.rules.count || live->detach_on_exec))
        return FAIL(failure, "--inject, --fault and -b need a running program, not --replay");
    if (!options->replaying && !live->command && !live->pids.count)
        return FAIL(failure, "nothing to trace: give a command, -p PID or --replay FILE; "
                             "see stctrace --help");
    if (live->tree && !live->pids.count)
        return FAIL(failure, "--tree goes with -p; a command's descendants are always traced");
    if (options->replaying && (live->duration || options->top || live->mechanism))
        return FAIL(failure, "--duration, --top and --ebpf need a running program, not --replay");
    if (options->top && live->probes.console)
        return FAIL(failure, "--top and --console both need the terminal; give one");
    if (options->replay.format && !options->replaying)
        return FAIL(failure, "--format goes with --replay");

    if ((live->user || live->environment.count) && !live->command)
        return FAIL(failure, "-u and -E go with a command to start");
    if ((live->daemon || live->command_name) && !live->command)
        return FAIL(failure, "-D and --argv0 go with a command to start");
    if (options->replaying && probes_asked_for(&live->probes))
        return FAIL(failure, "--probe and --console need a running program, not --replay");
    return probe_options_check(&live->probes, failure);
}

bool options_parse(struct options *options, int argc, char **argv, struct failure *failure)
{
    struct getopt_tables tables = {0};
    options->called_strace = argc > 0 && strcmp(basename(argv[0]), "strace") == 0;
    options->live.earlier_waits = &options->earlier_waits;
    buffer_add_string(&tables.letters, "+:");
    for (const struct option_group *const *group = option_groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++)
            add_spec(&tables, &(*group)->specs[i]);
    ARRAY_PUSH(tables.names, (struct option){0});
    buffer_string(&tables.letters);

    bool parsed = read_words(options, &tables, argc, argv, failure);
    buffer_free(&tables.letters);
    free(tables.names.items);
    free(tables.specs.items);

    options->listing.attach_count = options->live.pids.count;
    options->listing.launches = options->live.command;
    options->listing.follow |= options->listing.follow_unless_given || options->live.tree;
    if (options->live.daemon && !options->live.interruption)
        options->live.interruption = INTERRUPTION_AND_STOPS_IGNORED;
    return parsed && (options->help || options->version || options->description_form ||
                      check_source(options, failure));
}
