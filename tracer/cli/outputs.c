#include "tracer/cli/outputs.h"

#include <ctype.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "tracer/record/recorder.h"
#include "tracer/text/write/hits.h"

struct outputs {
    ARRAY(struct sink *) sinks;
    bool hits_alone; /* The lines of the probes are the only output. */
};

static bool add(struct outputs *outputs, struct sink *sink)
{
    if (sink)
        ARRAY_PUSH(outputs->sinks, sink);
    return sink != NULL;
}

static void name_subject(const struct options *options, char *name, size_t size)
{
    if (options->replaying)
        snprintf(name, size, "%s", basename(options->replay.paths[0]));
    else if (options->live.command)
        snprintf(name, size, "%s", basename(options->live.command[0]));
    else
        snprintf(name, size, "%d", options->live.pids.items[0]);
    if (strcmp(name, "-") == 0)
        snprintf(name, size, "stdin");
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._+-", *c))
            *c = '_';
}

static void name_default_folder(const struct options *options, char *folder, size_t size)
{
    char name[48], date[32];
    time_t now = time(NULL);
    struct tm local;
    name_subject(options, name, sizeof name);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    snprintf(folder, size, "stctrace-%s-%s", name, date);
    for (int run = 2; access(folder, F_OK) == 0; run++)
        snprintf(folder, size, "stctrace-%s-%s-%d", name, date, run);
}

static void choose_default(struct outputs *outputs, struct options *options)
{
    struct analysis_options *analysis = &options->analysis;
    bool other_output = options->listing.asked_for || options->recording || options->timeline ||
                        options->ctf || options->manifest || analysis->references_export ||
                        analysis->fio_export;
    analysis->report = analysis->folder || analysis->tables || analysis->figures;
    const struct probe_options *probes = &options->live.probes;
    outputs->hits_alone =
        !analysis->report && !other_output && probes->specs.count && !probes->console;
    if (!analysis->report && !other_output && !outputs->hits_alone) {
        options->listing.asked_for = options->called_strace || options->live.tampering.rules.count;
        analysis->report = !options->listing.asked_for;
    }
    options->listing.may_show_probes = options->replaying || probes_asked_for(probes);
    options->listing.report_shows_notes = analysis->report || probes->console;
    if (analysis->report && !analysis->folder) {
        name_default_folder(options, options->default_folder, sizeof options->default_folder);
        analysis->folder = options->default_folder;
    }
}

static bool wants_analysis(const struct options *options)
{
    const struct analysis_options *analysis = &options->analysis;
    return analysis->report || analysis->kept || analysis->references_export ||
           analysis->fio_export || options->live.probes.console;
}

static void open_hits(struct outputs *outputs, struct options *options)
{
    struct probe_options *probes = &options->live.probes;
    probes->outputs =
        (struct console_outputs){NULL, NULL, hits_release, analysis_print_top, analysis_report_now};
    probes->outputs.hits = hits_open(probes->console       ? HITS_HELD
                                     : outputs->hits_alone ? HITS_AT_ONCE
                                                           : HITS_HIDDEN,
                                     !wants_analysis(options) && !options->listing.asked_for);
    add(outputs, probes->outputs.hits);
}

static void survey_waits(void *context, const int32_t *tids, size_t count,
                         struct consumer *consumer)
{
    waits_survey(&((struct options *)context)->earlier_waits, tids, count, consumer);
}

/* The front passes the signal on to a command. */
static void quit_from_top(void *context)
{
    struct options *options = context;
    options->quit_from_top = true;
    kill(options->live.front.pid ? options->live.front.pid : getpid(), SIGTERM);
}

/* The report comes last, so that its summary is the last thing on the terminal. */
static bool open_members(struct outputs *outputs, struct options *options, struct failure *failure)
{
    const struct analysis_options *analysis = &options->analysis;
    struct top_options top = {analysis, survey_waits, quit_from_top, options};
    if (options->top && !add(outputs, top_open(&top, failure)))
        return false;
    if (options->listing.asked_for && !add(outputs, listing_open(&options->listing, failure)))
        return false;
    if (options->recording && !add(outputs, recorder_open(options->recording, failure)))
        return false;
    if (options->timeline && !add(outputs, timeline_open(options->timeline, failure)))
        return false;
    if (options->ctf && !add(outputs, ctf_open(options->ctf, failure)))
        return false;
    if (options->manifest && !add(outputs, manifest_open(options->manifest, analysis, failure)))
        return false;
    /* It counts as an output, so children are followed: they inherit the breakpoints. */
    if (probes_asked_for(&options->live.probes))
        open_hits(outputs, options);
    if (!wants_analysis(options))
        return true;
    return add(outputs, options->live.probes.outputs.analysis = analysis_open(analysis, failure));
}

/* Called by that name, and with no output that strace lacks, it keeps strace's habits. */
static void act_as_strace(struct options *options)
{
    struct live_options *live = &options->live;
    live->skips_refusals = options->listing.survives_errors = options->listing.only_straces_lines =
        true;
    live->scripts_need_interpreter = true;
    live->no_seccomp |=
        live->first_tasks_only && !options->filter_asked_for && !live->attach_filter;
    if (live->interruption)
        return;
    if (live->command && options->listing.output)
        live->interruption = INTERRUPTION_IGNORED;
    else if (live->command ? live_rules_out_filter(live) : !live->attach_filter)
        live->interruption = INTERRUPTION_ENDS;
}

struct needs needs_of_stacks(void)
{
    struct needs needs = {0};
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (syscall_row(call)->classes & CLASS_ANALYSED)
            call_set_add(&needs.stacks, call);
    return needs;
}

struct consumer *outputs_open(struct options *options, struct failure *failure)
{
    struct outputs outputs = {0};
    choose_default(&outputs, options);
    bool opened = outputs_check_names(options, failure) && open_members(&outputs, options, failure);
    bool listing_alone = options->listing.asked_for && outputs.sinks.count == 1;
    options->live.first_tasks_only = listing_alone && !options->listing.follow;
    options->live.tampering.selection = &options->listing.selection;
    options->live.tampering.warns = options->listing.report_shows_notes;
    if (listing_alone && options->called_strace)
        act_as_strace(options);

    /* --stacks is for whichever outputs can show or keep them. */
    struct needs besides = options->analysis.stacks ? needs_of_stacks() : (struct needs){0};
    besides.touches = options->analysis.touches;
    besides.network = options->analysis.network;
    struct consumer *fan_out = fan_out_open(outputs.sinks.items, outputs.sinks.count, &besides);
    free(outputs.sinks.items);
    if (!opened)
        fan_out->finish(fan_out, failure);
    return opened ? fan_out : NULL;
}
