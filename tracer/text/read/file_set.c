/*
 * The files of strace -ff, one for each task, as one stream.
 *
 * A task's file is opened when the line that created the task has gone by, so only the files of
 * tasks that lived at the same time are open together. Among those the earliest line goes first.
 * Where times are equal or missing the youngest task goes first, and so runs to its end before
 * its parent goes on: that is the true order whenever the parent waits for it.
 */
#include "stctrace/map.h"
#include "tracer/input/queue.h"
#include "tracer/text/read/log.h"
#include "tracer/text/read/stream.h"

struct member_file {
    struct line_reader reader;
    struct line line;
    struct set_member *member;
};

struct set_member {
    const char *path; /* Or the name of the part. */
    const struct part *part;
    int32_t tid;
    bool has_creator, started;
    bool has_own_pids; /* It was made with -f, and only its name looks like one of -ff. */
    enum time_base time_base;
    int64_t first_time;
};

struct file_set {
    struct line_stream stream;
    const struct call_set *wanted;
    uint64_t *bytes_read;

    struct set_member *members; /* Those without a creator first, each kind by first_time. */
    size_t member_count, next_member;
    struct map by_tid;

    struct queue open_files;
    struct member_file *current; /* Its line was returned last. */
    int64_t started_count;
};

static int32_t spawned_tid(const struct line *line)
{
    return line_is_spawn(line) ? line_result_tid(line) : 0;
}

static bool open_reader(struct file_set *set, const struct set_member *member,
                        struct line_reader *reader, uint64_t *bytes_read)
{
    reader->input = member->part ? part_open(member->part)
                                 : input_open(member->path, bytes_read, &set->stream.failure);
    if (reader->input)
        input_expect_text(reader->input);
    return reader->input != NULL;
}

/* Learns when the file begins and which tasks it creates. */
static bool survey(struct file_set *set, struct set_member *member)
{
    static const struct call_set none;
    struct line_reader reader = {.wanted = &none};
    if (!open_reader(set, member, &reader, NULL))
        return false;
    struct line line;
    while (line_reader_next(&reader, &line)) {
        if (!line_is_of_task(&line))
            continue;
        if (member->time_base == TIME_NONE && (line.prefix.flags & KNOWN_TIME)) {
            member->time_base = line.prefix.time_base;
            member->first_time = member->time_base == TIME_RELATIVE ? 0 : line.prefix.time;
        }
        member->has_own_pids |= line.prefix.tid && line.prefix.tid != member->tid;
        struct set_member *child = map_get(&set->by_tid, (uint64_t)spawned_tid(&line));
        if (child && child != member)
            child->has_creator = true;
    }
    failure_forward(&set->stream.failure, &reader.input->failure);
    line_reader_close(&reader);
    return !failed(&set->stream.failure);
}

static void close_open_file(struct member_file *file)
{
    line_reader_close(&file->reader);
    free(file);
}

static bool advance(struct file_set *set, struct member_file *file)
{
    struct prefix *prefix = &file->line.prefix;
    if (!line_reader_next(&file->reader, &file->line)) {
        stream_input_ended(&set->stream, file->reader.input);
        close_open_file(file);
        return false;
    }
    if (!prefix->tid && !file->member->has_own_pids)
        prefix->tid = file->member->tid;
    if (prefix->time_base == TIME_RELATIVE) { /* Since the line before, in whichever file. */
        prefix->flags &= ~(uint32_t)KNOWN_TIME;
        prefix->time = file->reader.clock = 0;
    }
    return true;
}

static void start_member(struct file_set *set, struct set_member *member, int64_t clock)
{
    member->started = true;
    struct member_file *file = allocate(1, sizeof *file);
    file->member = member;
    file->reader = (struct line_reader){.wanted = set->wanted, .has_clock = true, .clock = clock};
    if (!open_reader(set, member, &file->reader, set->bytes_read))
        close_open_file(file);
    else if (advance(set, file))
        queue_add(&set->open_files,
                  (struct queue_entry){file->reader.clock, -++set->started_count, file});
}

/* Members with a creator come last, and start here only if they created one another. */
static void start_due_members(struct file_set *set)
{
    for (; set->next_member < set->member_count; set->next_member++) {
        struct set_member *member = &set->members[set->next_member];
        if (member->started)
            continue;
        const struct queue_entry *first = queue_first(&set->open_files);
        if (first && (member->has_creator || member->first_time >= first->time))
            return;
        start_member(set, member, member->first_time);
    }
}

static void move_on(struct file_set *set, struct member_file *file)
{
    struct set_member *child = map_get(&set->by_tid, (uint64_t)spawned_tid(&file->line));
    int64_t clock = file->reader.clock;
    if (advance(set, file))
        queue_delay_first(&set->open_files, file->reader.clock);
    else
        queue_remove_first(&set->open_files);
    if (child && !child->started)
        start_member(set, child, clock);
}

static struct line *next_line(struct line_stream *stream)
{
    struct file_set *set = (struct file_set *)stream;
    if (set->current)
        move_on(set, set->current);
    start_due_members(set);
    const struct queue_entry *first = queue_first(&set->open_files);
    set->current = first && !failed(&stream->failure) ? first->item : NULL;
    return set->current ? &set->current->line : NULL;
}

static bool has_task(const struct line_stream *stream, int32_t tid)
{
    const struct file_set *set = (const struct file_set *)stream;
    return set->members[0].has_own_pids || map_get(&set->by_tid, (uint64_t)tid);
}

static void close_set(struct line_stream *stream)
{
    struct file_set *set = (struct file_set *)stream;
    for (size_t i = 0; i < set->open_files.entries.count; i++)
        close_open_file(set->open_files.entries.items[i].item);
    queue_free(&set->open_files);
    map_free(&set->by_tid);
    free(set->members);
    free(set);
}

static int compare_members(const void *left, const void *right)
{
    const struct set_member *a = left, *b = right;
    if (a->has_creator != b->has_creator)
        return a->has_creator - b->has_creator;
    if (a->first_time != b->first_time)
        return a->first_time < b->first_time ? -1 : 1;
    return a->tid - b->tid;
}

static void sort_members(struct file_set *set)
{
    qsort(set->members, set->member_count, sizeof *set->members, compare_members);
    for (size_t i = 0; i < set->member_count; i++)
        map_put(&set->by_tid, (uint64_t)set->members[i].tid, &set->members[i]);
}

/* Times of day are counted from the midnight before the oldest task began. */
static void settle_times(struct file_set *set)
{
    const struct set_member *oldest = &set->members[0];
    for (size_t i = 0; i < set->member_count; i++)
        if (!set->members[i].has_creator &&
            (oldest->has_creator || set->members[i].tid < oldest->tid))
            oldest = &set->members[i];
    set->stream.name = oldest->path;
    set->stream.order_is_assumed =
        oldest->time_base == TIME_NONE || oldest->time_base == TIME_RELATIVE;
    for (size_t i = 0; i < set->member_count; i++)
        if (set->members[i].time_base == TIME_OF_DAY)
            set->members[i].first_time =
                nearest_time_of_day(set->members[i].first_time, oldest->first_time);
}

struct line_stream *file_set_open(const struct log_file *files, size_t count,
                                  const struct call_set *wanted, uint64_t *bytes_read,
                                  struct failure *failure)
{
    struct file_set *set = allocate(1, sizeof *set);
    set->stream = (struct line_stream){.next = next_line, .close = close_set, .has_task = has_task};
    set->wanted = wanted;
    set->bytes_read = bytes_read;
    set->members = allocate(count, sizeof *set->members);
    set->member_count = count;
    for (size_t i = 0; i < count; i++)
        set->members[i] = (struct set_member){files[i].part ? files[i].part->name : files[i].path,
                                              files[i].part, .tid = files[i].tid};
    sort_members(set);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && set->members[i].tid == set->members[i - 1].tid)
            failure_set(&set->stream.failure, "%s and %s are logs of the same task; name only one",
                        set->members[i - 1].path, set->members[i].path);
        if (!survey(set, &set->members[i])) {
            failure_forward(failure, &set->stream.failure);
            close_set(&set->stream);
            return NULL;
        }
    }
    settle_times(set);
    sort_members(set);
    return &set->stream;
}
