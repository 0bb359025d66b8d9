#include "analysis/report/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/report/columns.h"
#include "analysis/report/gnuplot.h"
#include "analysis/report/html.h"
#include "analysis/report/pipeline/block_tables.h"
#include "analysis/report/summary.h"
#include "analysis/stats/flame.h"
#include "stctrace/analysis.h"
#include "stctrace/frame_modules.h"
#include "stctrace/output_file.h"
#include "stctrace/pattern.h"

static const char *const folded_names[FLAME_WEIGHTS] = {"stacks.folded", "stacks-calls.folded",
                                                        "stacks-time.folded"};

static bool make_folder(const char *folder, unsigned *made)
{
    if (mkdir(folder, 0777) != 0) {
        if (errno != ENOENT || !folder[0])
            return errno == EEXIST;
        char *copy = copy_string(folder);
        const char *parent = dirname(copy);
        bool has_parent = strcmp(parent, folder) != 0 && make_folder(parent, made);
        free(copy);
        if (!has_parent || mkdir(folder, 0777) != 0)
            return has_parent && errno == EEXIST;
    }
    ++*made;
    return true;
}

bool folder_prepare(const char *folder, unsigned *made, struct failure *failure)
{
    struct output_file probe;
    if (!make_folder(folder, made))
        return FAIL(failure, "cannot create the report folder %s: %m; choose another with --out",
                    folder);
    struct failure cause = {0};
    if (!output_open(&probe, folder, "summary.json", &cause))
        return FAIL(failure, "%s; choose another folder with --out", cause.message);
    output_discard(&probe);
    return true;
}

void folder_abandon(const char *folder, unsigned made)
{
    char *copy = copy_string(folder), *path = copy;
    for (; made && rmdir(path) == 0; made--)
        path = dirname(path);
    free(copy);
}

bool report_has_file(const char *name)
{
    static const char *const patterns[] = {
        "summary.json",
        "report.html",
        "stacks?(-calls|-time).folded",
        "@(cache|0parse|1inode|2fileref|fileio.strace|blkdf1|blkdf2).csv",
        "blkdf3-+([a-z0-9-])_buffer_simulation.csv",
        "blkdf4-@(recency|frequency)_estimator_simulation-@(read|write|all).json",
        "fileio.strace_@(real|logical)time.@(png|svg|pdf|gp|dat)",
        "@(blkdf[1-4]|blkdf2_cdf|working_set|offsets).@(png|svg|pdf|gp|dat)",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (pattern_matches(patterns[i], name))
            return true;
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const char *stem = results_table(&(struct results){0}, id).name;
        if (strncmp(name, stem, strlen(stem)) == 0 && strcmp(name + strlen(stem), ".csv") == 0)
            return true;
    }
    return false;
}

/* Elsewhere, a file that happens to have one of these names is the user's. */
static bool holds_report(const char *folder)
{
    char *path = join_path(folder, "summary.json"), start[64] = "";
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    free(path);
    if (!stream)
        return false;
    start[fread(start, 1, sizeof start - 1, stream)] = '\0';
    fclose(stream);
    return strstr(start, "\"generator\": \"stctrace\"");
}

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_ino : 0;
}

struct leftovers leftovers_find(const char *folder)
{
    struct leftovers leftovers = {0};
    DIR *listing = holds_report(folder) ? opendir(folder) : NULL;
    if (!listing)
        return leftovers;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!report_has_file(entry->d_name))
            continue;
        char *path = join_path(folder, entry->d_name);
        ARRAY_PUSH(leftovers.files, (struct leftover){path, inode_of(path)});
    }
    closedir(listing);
    return leftovers;
}

void leftovers_remove(struct leftovers *leftovers)
{
    bool superseded = false;
    for (size_t i = 0; i < leftovers->files.count; i++)
        superseded |= inode_of(leftovers->files.items[i].path) != leftovers->files.items[i].inode;
    for (size_t i = 0; i < leftovers->files.count; i++) {
        struct leftover *file = &leftovers->files.items[i];
        if (superseded && inode_of(file->path) == file->inode)
            unlink(file->path);
        free(file->path);
    }
    free(leftovers->files.items);
}

static bool write_table(const char *folder, const struct results *results, enum table_id id,
                        struct failure *failure)
{
    struct table table = results_table(results, id);
    if (id >= TABLE_SAMPLES && !table.count)
        return true;
    char name[64];
    struct output_file file;
    snprintf(name, sizeof name, "%s.csv", table.name);
    if (!output_open(&file, folder, name, failure))
        return false;
    table_write_csv(results, table, file.stream);
    return output_commit(&file, failure);
}

static void fold(struct buffer *line, const struct frame *frame)
{
    if (frame->caller) {
        fold(line, frame->caller);
        buffer_add_byte(line, ';');
    }
    size_t start = line->size;
    struct buffer label = {0};
    text_escape(line, frame_is_of_script(frame) ? site_label(frame, &label) : frame->label,
                TEXT_ONE_LINE);
    buffer_free(&label);
    for (size_t i = start; i < line->size; i++)
        if (line->bytes[i] == ';')
            line->bytes[i] = ':';
}

static bool write_folded(const char *folder, const struct results *results, int weight,
                         struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, folded_names[weight], failure))
        return false;
    struct buffer line = {0};
    for (size_t i = 0; i < results->stacks.count; i++) {
        const struct stack_result *stack = &results->stacks.items[i];
        const uint64_t weights[FLAME_WEIGHTS] = {pair_sum(stack->bytes), stack->calls, stack->time};
        if (!weights[weight])
            continue;
        line.size = 0;
        fold(&line, stack->frame);
        fprintf(file.stream, "%s %" PRIu64 "\n", buffer_string(&line), weights[weight]);
    }
    buffer_free(&line);
    return output_commit(&file, failure);
}

static bool write_rest(const char *folder, const struct results *results,
                       const struct block_results *blocks, struct failure *failure)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        if (!write_table(folder, results, id, failure))
            return false;
    for (int weight = 0; results->stacks.count && weight < FLAME_WEIGHTS; weight++)
        if (!write_folded(folder, results, weight, failure))
            return false;
    return html_report_write(folder, results, blocks, failure) &&
           write_block_tables(blocks, failure) &&
           (!results->tally->options->figures || gnuplot_write_figures(results, blocks, failure));
}

/*
 * summary.json is written first, so that a disk that is full already costs no earlier report, and
 * named last, so that a folder that has it is whole.
 */
bool folder_write(const char *folder, const struct results *results,
                  const struct block_results *blocks, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, "summary.json", failure))
        return false;
    json_t *summary = summary_json(results);
    json_dumpf(summary, file.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    json_decref(summary);
    putc('\n', file.stream);
    bool has_room = fflush(file.stream) == 0 && !ferror(file.stream);
    if (has_room && !write_rest(folder, results, blocks, failure)) {
        output_discard(&file);
        return false;
    }
    return output_commit(&file, failure); /* With no room, this says so. */
}
