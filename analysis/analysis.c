/* The sink of the report: effects go to the totals, the blocks and the tables. */
#include "stctrace/analysis.h"

#include "analysis/compare/run_report.h"
#include "analysis/report/fio_export.h"
#include "analysis/report/folder.h"
#include "analysis/report/pipeline/event_tables.h"
#include "analysis/report/reference_export.h"
#include "analysis/report/summary.h"

enum { CONSOLE_FILES = 10 };

struct analysis {
    struct sink sink;
    struct analysis_options options;
    struct block_study *study;
    struct tally tally;
    struct event_tables tables;
    struct fio_export fio;
    struct output_file references;
    unsigned folders_made;
};

static void state_needs(struct sink *sink, struct needs *needs)
{
    const struct analysis_options *options = &((struct analysis *)sink)->options;
    needs->analysed_calls = true;
    needs->samples |= options->report || options->kept;
}

static void take_access(struct analysis *analysis, const struct effect *effect,
                        const struct access *access)
{
    const struct file *file = access->file;
    if (!file_is_storage(file) || !tally_counts(&analysis->tally, file))
        return;
    struct block_access blocks = {
        (int64_t)analysis->tally.now, file->id, access->write, access->offset, access->length,
        access->origin == ORIGIN_PAGE};
    uint64_t taken = access->length ? block_study_add(analysis->study, &blocks) : 0;
    if (analysis->options.tables)
        event_tables_add_access(&analysis->tables, effect, access, analysis->study, taken);
}

static void take_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct analysis *analysis = (struct analysis *)sink;
    tally_event(&analysis->tally, event, effect);
    if (event->kind == EVENT_BLOCK)
        block_study_add_bare(analysis->study, event->block.number);
    for (size_t i = 0; i < effect->access_count; i++)
        take_access(analysis, effect, &effect->accesses[i]);
    if (analysis->options.tables && event->kind == EVENT_CALL)
        event_tables_add_call(&analysis->tables, event, effect);
    if (analysis->options.fio_export)
        fio_export_add(&analysis->fio, &analysis->tally, event, effect);
}

/* The summary is printed even if the folder cannot be written: the run may be hard to repeat. */
static bool publish(struct analysis *analysis, const struct results *results,
                    const struct block_results *blocks, bool final, struct failure *failure)
{
    const char *folder = analysis->options.folder;
    /* The traced program may have removed the folder. */
    bool written = blocks && folder_prepare(folder, &analysis->folders_made, failure);
    struct leftovers leftovers = leftovers_find(folder);
    written = written && folder_write(folder, results, blocks, failure) &&
              (!final || !analysis->options.tables ||
               event_tables_commit(&analysis->tables, results, failure));
    leftovers_remove(&leftovers);
    summary_print(results, written ? folder : NULL, stderr);
    return written;
}

static bool report(struct analysis *analysis, bool final, struct failure *failure)
{
    static const struct block_answers no_answers;
    const struct analysis_options *options = &analysis->options;
    struct block_results *blocks = block_study_compute(analysis->study, failure);
    struct results results;
    results_compute(&results, &analysis->tally, analysis->study,
                    blocks ? &blocks->answers : &no_answers);
    bool done =
        options->report ? publish(analysis, &results, blocks, final, failure) : blocks != NULL;
    if (final && blocks && options->kept)
        *options->kept = run_report_of(&results);
    results_free(&results);
    block_results_destroy(blocks);
    return done;
}

/* With no report, nothing else would say what the exports lack. */
static void print_warnings(struct analysis *analysis)
{
    struct results results = {.tally = &analysis->tally, .blocks = &(struct block_answers){0}};
    results_add_files(&results, analysis->study);
    results_add_warnings(&results);
    summary_print_warnings(&results, stderr);
    results_free(&results);
}

static void destroy(struct analysis *analysis)
{
    event_tables_close(&analysis->tables);
    fio_export_close(&analysis->fio);
    output_discard(&analysis->references);
    if (analysis->folders_made)
        folder_abandon(analysis->options.folder, analysis->folders_made);
    block_study_destroy(analysis->study);
    tally_free(&analysis->tally);
    free(analysis);
}

static bool write_outputs(struct analysis *analysis, struct failure *failure)
{
    const struct analysis_options *options = &analysis->options;
    bool written = true;
    if (options->references_export)
        written = references_export(analysis->study, analysis->references.stream, failure) &&
                  output_commit(&analysis->references, failure);
    if (options->fio_export)
        written &= fio_export_commit(&analysis->fio, analysis->tally.model, failure);
    if (options->report || options->kept)
        written &= report(analysis, true, failure);
    if (!options->report && !options->silent)
        print_warnings(analysis);
    return written;
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct analysis *analysis = (struct analysis *)sink;
    bool written = !analysis->tally.model || write_outputs(analysis, failure);
    destroy(analysis);
    return written;
}

static bool open_outputs(struct analysis *analysis, struct failure *failure)
{
    const struct analysis_options *options = &analysis->options;
    if (options->report && !folder_prepare(options->folder, &analysis->folders_made, failure))
        return false;
    if (options->tables && !event_tables_open(&analysis->tables, &analysis->tally, failure))
        return false;
    if (options->references_export &&
        !output_open(&analysis->references, NULL, options->references_export, failure))
        return false;
    return !options->fio_export || fio_export_open(&analysis->fio, options->fio_export, failure);
}

struct sink *analysis_open(const struct analysis_options *options, struct failure *failure)
{
    struct analysis *analysis = allocate(1, sizeof *analysis);
    analysis->sink = (struct sink){state_needs, take_event, NULL, finish, .uses_effects = true};
    analysis->options = *options;
    analysis->options.tables &= options->report;
    analysis->tally = (struct tally){.options = &analysis->options, .command = ""};
    analysis->study = block_study_create(&analysis->options, failure);
    if (analysis->study && open_outputs(analysis, failure))
        return &analysis->sink;
    destroy(analysis);
    return NULL;
}

void analysis_print_top(struct sink *sink, FILE *stream)
{
    struct analysis *analysis = (struct analysis *)sink;
    struct results results = {.tally = &analysis->tally, .blocks = &(struct block_answers){0}};
    results_add_times(&results);
    results_add_files(&results, analysis->study);
    results_add_places(&results);
    summary_print_files(&results, CONSOLE_FILES, stream);
    results_free(&results);
}

bool analysis_report_now(struct sink *sink, struct failure *failure)
{
    struct analysis *analysis = (struct analysis *)sink;
    if (!analysis->options.report)
        return FAIL(failure, "no report was asked for; start with --out DIR");
    return report(analysis, false, failure);
}

struct run_report *run_report_blank(void)
{
    struct run_report *blank = NULL;
    struct failure failure = {0};
    struct sink *sink =
        analysis_open(&(struct analysis_options){.kept = &blank, .silent = true}, &failure);
    struct consumer *consumer = fan_out_open(&sink, 1, NULL);
    consumer->event(consumer, &(struct event){.kind = EVENT_START});
    consumer->event(consumer, &(struct event){.kind = EVENT_END});
    consumer->finish(consumer, &failure);
    return must_exist(blank);
}
