/* 0parse.csv: a row for each successful call, in the form of the older call that it replaces. */
#include <fcntl.h>
#include <inttypes.h>

#include "analysis/report/pipeline/event_tables.h"
#include "analysis/report/pipeline/flag_names.h"

enum call_column { CPID, FD, OFFSET, FLAG, LENGTH, MEM_ADDR, FILENAME, INODE, COLUMN_COUNT };

/* Cells are filled from left to right. A second value in a cell makes a pair. */
struct call_row {
    struct event_tables *tables;
    const struct event *event;
    const struct effect *effect;
    FILE *stream;
    int column;
};

static struct call_row begin(struct call_row line, const char *op)
{
    fputs(event_tables_clock(line.tables, line.event->time), line.stream);
    putc_unlocked('\t', line.stream);
    csv_write_number(line.stream, line.event->tid);
    putc_unlocked('\t', line.stream);
    fputs(op, line.stream);
    line.column = -1;
    return line;
}

static void move_to(struct call_row *line, enum call_column column)
{
    if (line->column == (int)column)
        fputs("||", line->stream);
    for (; line->column < (int)column; line->column++)
        putc_unlocked('\t', line->stream);
}

static void end(struct call_row *line)
{
    if (line->column < INODE)
        move_to(line, INODE);
    putc_unlocked('\n', line->stream);
}

static void put_number(struct call_row *line, enum call_column column, int64_t value)
{
    move_to(line, column);
    csv_write_number(line->stream, value);
}

static void put_argument(struct call_row *line, enum call_column column, enum role role)
{
    if (event_has(line->event, role))
        put_number(line, column, event_value(line->event, role, 0));
}

static void put_address(struct call_row *line, int64_t address)
{
    move_to(line, MEM_ADDR);
    fprintf(line->stream, "0x%" PRIx64, (uint64_t)address);
}

static void put_flags(struct call_row *line, enum flag_family family, uint64_t value)
{
    move_to(line, FLAG);
    flag_names_write(line->stream, family, value);
}

static const struct link *link_of(const struct open_file *open)
{
    return open ? open->link : NULL;
}

/* Either name may be NULL. */
static void put_names(struct call_row *line, const char *first, const char *joint,
                      const struct link *second)
{
    struct buffer *cell = &line->tables->text;
    cell->size = 0;
    const char *name = second ? path_text(second->path, &line->tables->name) : NULL;
    if (first && !(name && joint[0] == '=' && strcmp(first, name) == 0))
        buffer_format(cell, "%s%s", first, name ? joint : "");
    if (name)
        buffer_add_string(cell, name);
    move_to(line, FILENAME);
    csv_write_bytes(line->stream, buffer_string(cell), '\t');
}

static void put_file(struct call_row *line, const struct open_file *open)
{
    put_names(line, NULL, "", link_of(open));
}

static void put_both(struct call_row *line, const struct open_file *first,
                     const struct open_file *second)
{
    struct buffer name = {0};
    put_names(line, first ? path_text(first->link->path, &name) : NULL, "||", link_of(second));
    buffer_free(&name);
}

static const char *asked_path(const struct event *event)
{
    return event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH));
}

static void write_access(struct call_row line, const struct access *access)
{
    static const char *const ops[2][2] = {{"read", "write"}, {"pread64", "pwrite64"}};
    line = begin(line, ops[access->positioned][access->write]);
    put_number(&line, FD, access->fd);
    if (access->positioned)
        put_number(&line, OFFSET, (int64_t)access->offset);
    put_number(&line, LENGTH, (int64_t)access->length);
    put_names(&line, NULL, "", access->link);
    end(&line);
}

static void put_seek(struct call_row *line)
{
    const struct open_file *open = line->effect->open[0];
    put_argument(line, FD, ROLE_FD);
    put_number(line, OFFSET,
               line->event->call != CALL_lseek && open ? (int64_t)open->position
                                                       : line->event->result);
    put_flags(line, FLAGS_WHENCE, (uint64_t)event_value(line->event, ROLE_WHENCE, 0));
    put_argument(line, LENGTH, ROLE_OFFSET);
    put_file(line, open);
}

static void put_map(struct call_row *line)
{
    if (event_has(line->event, ROLE_FD))
        put_number(line, FD, (int)event_value(line->event, ROLE_FD, 0));
    put_argument(line, OFFSET, ROLE_OFFSET);
    put_argument(line, LENGTH, ROLE_LENGTH);
    put_address(line, line->event->result);
    put_file(line, line->effect->open[0]);
}

static void put_unmap(struct call_row *line)
{
    bool remaps = line->event->call == CALL_mremap;
    put_argument(line, LENGTH, remaps ? ROLE_LENGTH2 : ROLE_LENGTH);
    put_address(line, event_value(line->event, ROLE_ADDRESS, 0));
    if (remaps)
        put_address(line, line->event->result);
}

static void put_open(struct call_row *line)
{
    const struct event *event = line->event;
    put_number(line, FD, event->result);
    if (event->call == CALL_memfd_create)
        put_flags(line, FLAGS_MEMFD, (uint64_t)event_value(event, ROLE_FLAGS, 0));
    else
        put_flags(line, FLAGS_OPEN, event_open_flags(event));
    put_names(line, asked_path(event), "=>", link_of(line->effect->made[0]));
}

static void put_new_descriptor(struct call_row *line)
{
    put_number(line, FD, line->event->result);
    put_argument(line, LENGTH, ROLE_VALUE);
    put_file(line, line->effect->made[0]);
}

static void put_pair(struct call_row *line)
{
    const uint64_t *fds = event_words(line->event, event_slot(line->event, ROLE_FD_PAIR), 2);
    for (int i = 0; fds && i < 2; i++)
        put_number(line, FD, (int)fds[i]);
    put_both(line, line->effect->made[0], line->effect->made[1]);
}

static void put_dup(struct call_row *line)
{
    put_argument(line, FD, ROLE_FD);
    put_number(line, FD, line->event->result);
    if (event_has(line->event, ROLE_COMMAND))
        put_flags(line, FLAGS_FCNTL, (uint64_t)event_value(line->event, ROLE_COMMAND, 0));
    put_both(line, line->effect->open[0], line->effect->open[0]);
}

static void put_stat(struct call_row *line)
{
    const struct event *event = line->event;
    const struct open_file *open = line->effect->open[0];
    const struct file_identity *identity = event_identity(event, event_slot(event, ROLE_STAT), 0);
    if (open)
        put_argument(line, FD, event_has(event, ROLE_FD) ? ROLE_FD : ROLE_DIR);
    if (identity_has(identity, IDENTITY_SIZE))
        put_number(line, LENGTH, (int64_t)identity->size);
    put_names(line, open ? NULL : asked_path(event), "", link_of(open));
    if (identity_has(identity, IDENTITY_INODE)) {
        move_to(line, INODE);
        fprintf(line->stream, "%" PRIu64, identity->inode);
    }
}

static void put_spawn(struct call_row *line)
{
    const struct event *event = line->event;
    const uint64_t *words = event_words(event, event_slot(event, ROLE_FLAGS_POINTER), 1);
    put_number(line, CPID, event->result);
    if (words || event_has(event, ROLE_FLAGS))
        put_flags(line, FLAGS_CLONE, event_flags(event, 0));
}

static void put_close(struct call_row *line)
{
    put_argument(line, FD, ROLE_FD);
    put_file(line, line->effect->open[0]);
}

struct row_form {
    const char *op;
    void (*put)(struct call_row *line);
};

static const char *stat_name(const struct event *event, const struct effect *effect)
{
    if (effect->open[0])
        return "fstat";
    bool link_itself = syscall_row(event->call)->classes & CLASS_LSTAT ||
                       event_value(event, ROLE_FLAGS, 0) & AT_SYMLINK_NOFOLLOW;
    return link_itself ? "lstat" : "stat";
}

/* A call that the pipeline has no row for has no form. */
static struct row_form form_of(const struct event *event, const struct effect *effect)
{
    const struct syscall *row = syscall_row(event->call);
    int64_t command = event_value(event, ROLE_COMMAND, -1);
    switch (row->operation) {
    case OP_SEEK:
        return (struct row_form){"lseek", put_seek};
    case OP_MAP:
        return (struct row_form){"mmap", put_map};
    case OP_UNMAP:
    case OP_REMAP:
        return (struct row_form){row->name, put_unmap};
    case OP_OPEN:
        return (struct row_form){event->call == CALL_openat2 ? "openat" : row->name, put_open};
    case OP_NEW_FD:
        return (struct row_form){row->name,
                                 event->call == CALL_memfd_create ? put_open : put_new_descriptor};
    case OP_NEW_FD_PAIR:
        return (struct row_form){row->name, put_pair};
    case OP_CLOSE:
        return (struct row_form){"close", put_close};
    case OP_DUP:
        return (struct row_form){row->name, put_dup};
    case OP_FCNTL:
        return (struct row_form){"fcntl",
                                 command == F_DUPFD || command == F_DUPFD_CLOEXEC ? put_dup : NULL};
    case OP_STAT:
        return (struct row_form){stat_name(event, effect), put_stat};
    case OP_SPAWN:
        return (struct row_form){row->argument_count ? "clone" : "fork", put_spawn};
    default:
        return (struct row_form){0};
    }
}

static bool is_excluded(const struct tally *tally, const struct open_file *open)
{
    return open && file_of(open)->id && !tally_counts(tally, file_of(open));
}

void event_tables_add_call(struct event_tables *tables, const struct event *event,
                           const struct effect *effect)
{
    if (!event_succeeded(event) || event->flags & CALL_WITHDRAWN || !event_is_analysed(event))
        return;
    struct call_row line = {tables, event, effect, tables->calls.stream, 0};
    for (size_t i = 0; i < effect->access_count; i++)
        if (tally_counts(tables->tally, effect->accesses[i].file))
            write_access(line, &effect->accesses[i]);
    for (size_t i = 0; i < effect->closed_count; i++) {
        if (is_excluded(tables->tally, effect->closed[i].open))
            continue;
        line = begin(line, "close");
        put_number(&line, FD, effect->closed[i].fd);
        put_file(&line, effect->closed[i].open);
        end(&line);
    }
    struct row_form form = form_of(event, effect);
    if (!form.put || is_excluded(tables->tally, effect->open[0]) ||
        is_excluded(tables->tally, effect->made[0]))
        return;
    line = begin(line, form.op);
    form.put(&line);
    end(&line);
}
