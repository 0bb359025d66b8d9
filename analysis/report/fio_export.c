#include "analysis/report/fio_export.h"

#include <errno.h>
#include <inttypes.h>

/* fio reads a name with "%256s", keeps a length in 32 bits, and has the usual 1,024 descriptors. */
enum { MAX_NAME = 256, MAX_LENGTH = 0x7ffff000, MAX_OPEN = 256 };

enum verb { VERB_READ, VERB_WRITE, VERB_SYNC, VERB_DATASYNC };

struct action {
    uint64_t offset;
    uint32_t length, file, verb, unused;
};

enum file_state { FILE_NEW, FILE_CLOSED, FILE_OPEN };

struct iolog {
    const struct model *model;
    FILE *stream;
    uint8_t *states;         /* By file id. */
    uint32_t open[MAX_OPEN]; /* The oldest is closed to make room. */
    size_t opened;
    uint32_t named; /* The file whose name is in `name`. */
    struct buffer name;
};

bool fio_export_open(struct fio_export *export, const char *path, struct failure *failure)
{
    return output_open(&export->file, NULL, path, failure) &&
           (export->spool = scratch_open(NULL, failure));
}

static void spool(struct fio_export *export, const struct tally *tally, const struct file *file,
                  struct action action)
{
    action.file = file->id;
    if (file_is_storage(file) && tally_counts(tally, file))
        fwrite(&action, sizeof action, 1, export->spool);
}

void fio_export_add(struct fio_export *export, const struct tally *tally, const struct event *event,
                    const struct effect *effect)
{
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        uint32_t length = access->length < MAX_LENGTH ? (uint32_t)access->length : MAX_LENGTH;
        if (length)
            spool(export, tally, access->file,
                  (struct action){access->offset, length, .verb = access->write});
    }
    if (event_is_sync(event) && event_succeeded(event) && effect->open[0])
        spool(export, tally, file_of(effect->open[0]),
              (struct action){.verb = event->call == CALL_fsync ? VERB_SYNC : VERB_DATASYNC});
}

static bool fio_can_read(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c <= ' ')
            return false;
    return strlen(name) < MAX_NAME;
}

static const char *name_of(struct iolog *log, uint32_t id)
{
    if (log->named == id)
        return log->name.bytes;
    log->named = id;
    const struct link *link = model_file(log->model, id)->name;
    /* The path of a file that is gone may now be another's, which the replay must not write to. */
    if (link->removed || !link->path->parent || !fio_can_read(path_text(link->path, &log->name))) {
        log->name.size = 0;
        buffer_format(&log->name, "stctrace-file-%" PRIu32, id);
    }
    return log->name.bytes;
}

static void close_slot(struct iolog *log, size_t slot)
{
    if (!log->open[slot])
        return;
    fprintf(log->stream, "%s close\n", name_of(log, log->open[slot]));
    log->states[log->open[slot]] = FILE_CLOSED;
}

static void write_action(struct iolog *log, const struct action *action)
{
    static const char *const verbs[] = {"read", "write", "sync", "datasync"};
    uint8_t *state = &log->states[action->file];
    if (*state != FILE_OPEN) {
        size_t slot = log->opened++ % MAX_OPEN;
        close_slot(log, slot);

        fprintf(log->stream, "%s open\n", name_of(log, action->file));
        log->open[slot] = action->file;
        *state = FILE_OPEN;
    }
    fprintf(log->stream, "%s %s %" PRIu64 " %" PRIu32 "\n", name_of(log, action->file),
            verbs[action->verb], action->offset, action->length);
}

/* fio moves its table of files as it grows, so it must know them all before it opens one. */
static void add_files(struct iolog *log, FILE *spool)
{
    rewind(spool);
    for (struct action action; fread(&action, sizeof action, 1, spool) == 1;) {
        if (log->states[action.file] == FILE_NEW)
            fprintf(log->stream, "%s add\n", name_of(log, action.file));
        log->states[action.file] = FILE_CLOSED;
    }
    fseek(spool, 0, SEEK_SET);
}

bool fio_export_commit(struct fio_export *export, const struct model *model,
                       struct failure *failure)
{
    if (!stream_is_whole(export->spool))
        return FAIL(failure, "cannot write the scratch file for %s in $TMPDIR: %s",
                    export->file.path, write_error_text(errno));
    struct iolog log = {model, export->file.stream,
                        .states = allocate(model_file_count(model) + 1, 1)};
    fputs("fio version 2 iolog\n", log.stream);
    add_files(&log, export->spool);
    for (struct action action; fread(&action, sizeof action, 1, export->spool) == 1;)
        write_action(&log, &action);
    for (size_t slot = 0; slot < MAX_OPEN; slot++)
        close_slot(&log, slot);
    free(log.states);
    buffer_free(&log.name);
    if (ferror(export->spool))
        return FAIL(failure, "cannot write %s: its scratch file is unreadable", export->file.path);
    return output_commit(&export->file, failure);
}

void fio_export_close(struct fio_export *export)
{
    output_discard(&export->file);
    if (export->spool)
        fclose(export->spool);
}
