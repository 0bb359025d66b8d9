/* What the analysis side offers: the fan-out, its sinks, and their options. */
#pragma once

#include "stctrace/memory.h"
#include "stctrace/sink.h"

/* Text options stay as the user typed them; analysis_open() checks them. NULL is the default. */
struct analysis_options {
    bool report;        /* Write the summary and the folder, not just the exports. */
    const char *folder; /* Never NULL if `report` is set. */
    const char *title;
    const char *block_size;
    struct text_list includes, excludes;
    const char *policies, *cache_sizes;
    bool exact, tables, stacks, touches, network;
    const char *figures;
    const char *references_export, *fio_export;
    struct run_report **kept; /* Unless it is NULL, the run's figures are left there in the end. */
    bool silent;              /* With no report, the warnings are not printed either. */
};

/* The functions are called from a thread of the live view's own. */
struct top_options {
    const struct analysis_options *analysis; /* For its title, and which files count. */
    void (*survey_waits)(void *context, const int32_t *tids, size_t count,
                         struct consumer *consumer);
    void (*quit)(void *context);
    void *context;
};

/* Each returns NULL, before the program starts, if its output cannot be created. */
struct sink *analysis_open(const struct analysis_options *options, struct failure *failure);
struct sink *timeline_open(const char *path, struct failure *failure);
struct sink *ctf_open(const char *folder, struct failure *failure);
struct sink *manifest_open(const char *path, const struct analysis_options *options,
                           struct failure *failure);
struct sink *top_open(const struct top_options *options, struct failure *failure);

/* Whether the output may write a file of this name in its folder. */
bool report_has_file(const char *name);
bool ctf_has_file(const char *name);

/*
 * Runs the model once for each event, and gives every sink the event and its effect, in this
 * order. It needs what they do, and `besides` unless that is NULL. It finishes them in the end.
 */
struct consumer *fan_out_open(struct sink *const *sinks, size_t count, const struct needs *besides);

/* Prints a line for each of the busiest files so far. */
void analysis_print_top(struct sink *analysis, FILE *stream);

/* Writes the report of the trace so far. The analysis goes on. */
bool analysis_report_now(struct sink *analysis, struct failure *failure);

/* What --compare and --fail-if use of a run. A blank one is that of a trace with no calls. */
struct run_report *run_report_read(const char *folder, struct failure *failure);
struct run_report *run_report_blank(void);
void run_report_free(struct run_report *run);

/* It borrows the runs and their names. With no old run and no names, it serves only for limits. */
struct comparison *comparison_make(const struct run_report *old, const struct run_report *new,
                                   char *const names[2]);
bool comparison_write(const struct comparison *comparison, const char *folder,
                      struct failure *failure);
/* `folder` is where it has been written, or NULL. */
void comparison_print(const struct comparison *comparison, const char *folder, FILE *stream);
void comparison_free(struct comparison *comparison);

/* The texts of --fail-if. They are checked before the trace, against a blank run. */
bool limits_check(const struct text_list *limits, const struct run_report *blank, bool comparing,
                  struct failure *failure);
/* Says on standard error which hold. It fails if a run lacks the figure for one. */
bool limits_judge(const struct text_list *limits, const struct comparison *comparison, bool *held,
                  struct failure *failure);
