#include "tracer/cli/compare.h"

#include <sys/stat.h>

#include "stctrace/text.h"
#include "tracer/cli/outputs.h"

enum { LIMIT_STATUS = 3 };

bool limits_prepare(struct options *options, struct failure *failure)
{
    if (!options->limits.count)
        return true;
    struct run_report *blank = run_report_blank();
    bool sound = limits_check(&options->limits, blank, options->comparing, failure);
    run_report_free(blank);
    options->analysis.kept = &options->figures;
    return sound;
}

static bool judge(const struct options *options, const struct comparison *comparison,
                  struct live_outcome *outcome, struct failure *failure)
{
    bool held = false, judged = limits_judge(&options->limits, comparison, &held, failure);
    if (!judged && !held && !outcome->exit_status && !outcome->fatal_signal)
        return false;
    if (!judged)
        print_line(stderr, "stctrace: ", failure->message);
    if (held && !outcome->exit_status && !outcome->fatal_signal)
        outcome->exit_status = LIMIT_STATUS;
    return true;
}

bool limits_apply(struct options *options, struct live_outcome *outcome, struct failure *failure)
{
    if (!options->figures)
        return true;
    struct comparison *comparison = comparison_make(NULL, options->figures, NULL);
    bool judged = judge(options, comparison, outcome, failure);
    comparison_free(comparison);
    run_report_free(options->figures);
    options->figures = NULL;
    return judged;
}

static bool asks_about_the_cache(const struct text_list *limits)
{
    for (size_t i = 0; i < limits->count; i++)
        if (strstr(limits->items[i], "cache."))
            return true;
    return false;
}

static struct run_report *replay_figures(const struct options *options, char *const *path,
                                         struct failure *failure)
{
    struct run_report *run = NULL;
    struct analysis_options analysis = options->analysis;
    analysis.kept = &run;
    analysis.silent = true;
    if (!analysis.policies && !asks_about_the_cache(&options->limits))
        analysis.policies = "lru";
    struct sink *sink = analysis_open(&analysis, failure);
    if (!sink)
        return NULL;
    struct needs stacks = needs_of_stacks();
    struct consumer *consumer = fan_out_open(&sink, 1, &stacks);
    bool replayed =
        replay_run(&(struct replay_options){path, 1, options->replay.format}, consumer, failure);
    if (consumer->finish(consumer, failure) && replayed && run)
        return run;
    failure_set(failure, "%s has no run in it", *path);
    run_report_free(run);
    return NULL;
}

static struct run_report *load_run(const struct options *options, char *const *path,
                                   struct failure *failure)
{
    struct stat status;
    if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode))
        return replay_figures(options, path, failure);
    if (options->analysis.includes.count || options->analysis.excludes.count) {
        failure_set(
            failure,
            "--include and --exclude cannot change the report in %s; give them when it is made",
            *path);
        return NULL;
    }
    return run_report_read(*path, failure);
}

bool compare_runs(const struct options *options, struct live_outcome *outcome,
                  struct failure *failure)
{
    char *const *paths = options->replay.paths;
    struct run_report *old = load_run(options, &paths[0], failure);
    struct run_report *new = old ? load_run(options, &paths[1], failure) : NULL;
    bool done = false;
    if (new) {
        struct comparison *comparison = comparison_make(old, new, paths);
        const char *folder = options->analysis.folder;
        done = !folder || comparison_write(comparison, folder, failure);
        comparison_print(comparison, done ? folder : NULL, stdout);
        done = done && (!ferror(stdout) || FAIL(failure, "cannot write to standard output: %m")) &&
               judge(options, comparison, outcome, failure);
        comparison_free(comparison);
    }
    run_report_free(old);
    run_report_free(new);
    return done;
}
