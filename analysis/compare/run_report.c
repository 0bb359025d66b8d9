#include "analysis/compare/run_report.h"

#include <errno.h>
#include <sys/stat.h>

#include "analysis/report/summary.h"
#include "stctrace/output_file.h"

static const enum table_id wanted[] = {TABLE_FILES,   TABLE_PROCESSES,     TABLE_SYSCALLS,
                                       TABLE_THREADS, TABLE_MISSING_NAMES, TABLE_CALL_SITES};

const char *text_member(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* By way of the same text as a folder's, so that a run and its folder cannot differ. */
struct run_report *run_report_of(const struct results *results)
{
    struct run_report *run = allocate(1, sizeof *run);
    run->summary = summary_json(results);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        struct table table = results_table(results, wanted[i]);
        struct sheet *sheet = &run->tables[wanted[i]];
        if (wanted[i] == TABLE_CALL_SITES && !table.count)
            continue;
        FILE *stream = must_exist(open_memstream(&sheet->text.bytes, &sheet->text.size));
        table_write_csv(results, table, stream);
        if (fclose(stream) != 0)
            out_of_memory();
        sheet->text.capacity = sheet->text.size + 1;
        sheet_parse(sheet);
    }
    return run;
}

/* Sets errno if it fails. */
static bool read_whole(const char *folder, const char *name, struct buffer *text)
{
    enum { CHUNK = 1 << 16 };
    char *path = join_path(folder, name);
    struct stat status;
    errno = EINVAL;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    free(path);
    if (!stream)
        return false;
    for (size_t got; (got = fread(buffer_room(text, CHUNK), 1, CHUNK, stream));)
        text->size += got;
    bool whole = !ferror(stream);
    fclose(stream);
    return whole;
}

static bool read_summary(struct run_report *run, const char *folder, struct failure *failure)
{
    struct buffer text = {0};
    json_error_t error;
    if (!read_whole(folder, "summary.json", &text)) {
        if (errno == ENOENT)
            failure_set(failure, "%s is not a report folder: it has no summary.json", folder);
        failure_set(failure, "cannot read %s/summary.json: %m", folder);
    } else if (!(run->summary = json_loadb(text.bytes, text.size, 0, &error))) {
        failure_set(failure, "%s/summary.json is damaged at line %d: %s", folder, error.line,
                    error.text);
    } else if (strcmp(text_member(run->summary, "generator"), "stctrace") != 0) {
        failure_set(failure, "%s is not a report folder: its summary.json is not stctrace's",
                    folder);
    }
    buffer_free(&text);
    return !failed(failure);
}

/* A table may be absent: the run had no stacks, or the version that wrote it had no such table. */
static bool read_table(struct run_report *run, const char *folder, enum table_id id,
                       struct failure *failure)
{
    char name[64];
    snprintf(name, sizeof name, "%s.csv", results_table(&(struct results){0}, id).name);
    if (!read_whole(folder, name, &run->tables[id].text))
        return errno == ENOENT || FAIL(failure, "cannot read %s/%s: %m", folder, name);
    return sheet_parse(&run->tables[id]) ||
           FAIL(failure, "%s/%s is damaged or cut short", folder, name);
}

struct run_report *run_report_read(const char *folder, struct failure *failure)
{
    struct run_report *run = allocate(1, sizeof *run);
    bool whole = read_summary(run, folder, failure);
    for (size_t i = 0; whole && i < COUNT_OF(wanted); i++)
        whole = read_table(run, folder, wanted[i], failure);
    if (whole)
        return run;
    run_report_free(run);
    return NULL;
}

void run_report_free(struct run_report *run)
{
    if (!run)
        return;
    json_decref(run->summary);
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        sheet_free(&run->tables[id]);
    free(run);
}
