#include "tracer/replay/replay.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stctrace/map.h"
#include "stctrace/progress.h"
#include "tracer/record/recording.h"
#include "tracer/replay/relay.h"
#include "tracer/text/read/log.h"

enum { STEPS_BETWEEN_UPDATES = 4096, BYTES_WORTH_A_THREAD = 256 << 10 };

struct replay {
    const struct replay_options *options;
    struct needs needs;
    ARRAY(struct source *) sources;
    struct log_streams streams;
    ARRAY(struct log_file) set; /* Of one strace -ff. */
    bool *opened;               /* For each path. */
    uint64_t bytes_read, total_bytes;
    struct source *source;
    struct failure *failure;
};

/* 0 if any input is a pipe. Also refuses a file that is named twice, which would count twice. */
static bool measure(const struct replay_options *options, uint64_t *total, struct failure *failure)
{
    struct map seen = {0};
    bool known = true;
    for (size_t i = 0; i < options->path_count && !failed(failure); i++) {
        char *path = options->paths[i];
        struct stat status;
        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
            continue;
        known = known && S_ISREG(status.st_mode);
        *total += (uint64_t)status.st_size;
        uint64_t key = status.st_ino ^ status.st_dev << 40;
        const char *twin = map_get(&seen, key);
        if (twin)
            failure_set(failure, "%s and %s are the same file; name it once", twin, path);
        map_put(&seen, key, path);
    }
    map_free(&seen);
    *total = known ? *total : 0;
    return !failed(failure);
}

static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Gathers the paths that differ from this one only in their pid. */
static void gather_set(struct replay *replay, size_t first)
{
    char *const *paths = replay->options->paths;
    size_t stem_size, size;
    replay->set.count = 0;
    if (!log_name_tid(paths[first], &stem_size))
        return;
    for (size_t i = first; i < replay->options->path_count; i++) {
        int32_t tid = log_name_tid(paths[i], &size);
        if (tid && size == stem_size && memcmp(paths[i], paths[first], size) == 0) {
            ARRAY_PUSH(replay->set, (struct log_file){paths[i], .tid = tid});
            replay->opened[i] = true;
        }
    }
}

static bool add_source(struct replay *replay, struct source *source)
{
    if (source)
        ARRAY_PUSH(replay->sources, source);
    return source != NULL;
}

/* Those from `first` on came out of one file. grep makes such a file of those of -ff. */
static bool open_streams(struct replay *replay, size_t first, struct failure *failure)
{
    const struct log_file *files = replay->streams.files.items + first;
    size_t count = replay->streams.files.count - first;
    struct map tids = {0};
    for (size_t i = 0; i < count; i++)
        if (files[i].tid)
            map_index(&tids, (uint64_t)files[i].tid);
    bool is_set = tids.count == count;
    map_free(&tids);
    if (is_set)
        return add_source(replay, log_set_open(files, count, &replay->needs, NULL, failure));
    for (size_t i = 0; i < count; i++)
        if (!add_source(replay, log_open(part_open(files[i].part), &replay->needs, failure)))
            return false;
    return true;
}

static bool open_path(struct replay *replay, size_t index, struct failure *failure)
{
    struct input *input = input_open(replay->options->paths[index], &replay->bytes_read, failure);
    if (!input)
        return false;
    if (replay->options->format)
        return add_source(replay, block_list_open(input, failure));
    if (is_recording(input))
        return add_source(replay, recording_open(input, failure));
    gather_set(replay, index);
    if (replay->set.count > 1) {
        input_close(input);
        return add_source(replay, log_set_open(replay->set.items, replay->set.count, &replay->needs,
                                               &replay->bytes_read, failure));
    }
    size_t first = replay->streams.files.count;
    bool readable = log_find_streams(input, &replay->streams, failure);
    if (readable && replay->streams.files.count == first)
        return add_source(replay, log_open(input, &replay->needs, failure));
    input_close(input);
    return readable && open_streams(replay, first, failure);
}

static struct source *open_all(struct replay *replay, struct failure *failure)
{
    for (size_t i = 0; i < replay->options->path_count; i++) {
        if (!replay->opened[i] && !open_path(replay, i, failure)) {
            for (size_t j = 0; j < replay->sources.count; j++)
                replay->sources.items[j]->close(replay->sources.items[j]);
            return NULL;
        }
    }
    return replay->sources.count == 1 ? replay->sources.items[0]
                                      : merge_open(replay->sources.items, replay->sources.count);
}

static bool check_options(const struct replay_options *options, struct failure *failure)
{
    if (options->path_count == 0)
        return FAIL(failure, "--replay needs a file, or - for standard input");
    if (options->format && strcmp(options->format, "blocks") != 0)
        return FAIL(failure,
                    "--format takes 'blocks', not '%s'; logs and recordings need no --format",
                    options->format);
    if (options->format && options->path_count > 1)
        return FAIL(failure, "--format blocks reads one file; join several with cat and name -");
    return true;
}

static void run_source(void *context, struct consumer *consumer)
{
    struct replay *replay = context;
    struct progress progress =
        progress_start(replay->total_bytes ? "Replaying" : "Bytes replayed", replay->total_bytes);
    /* A listing may be going to the same terminal. */
    progress.enabled &= !call_set_count(&replay->needs.contents);
    for (uint64_t steps = 1; replay->source->step(replay->source, consumer, replay->failure);
         steps++)
        if (steps % STEPS_BETWEEN_UPDATES == 0)
            progress_update(&progress, replay->bytes_read);
    progress_finish(&progress);
    replay->source->close(replay->source);
}

bool replay_run(const struct replay_options *options, struct consumer *consumer,
                struct failure *failure)
{
    struct replay replay = {.options = options, .failure = failure};
    if (!check_options(options, failure) || !measure(options, &replay.total_bytes, failure))
        return false;
    replay.opened = allocate(options->path_count, sizeof *replay.opened);
    consumer->needs(consumer, &replay.needs);
    if (options->path_count > 1)
        allow_many_files();
    replay.source = open_all(&replay, failure);
    /* A block number is read faster than it is passed on, and a pipe may fill a batch slowly. */
    if (replay.source && !options->format && replay.total_bytes >= BYTES_WORTH_A_THREAD)
        relay_run(run_source, &replay, consumer);
    else if (replay.source)
        run_source(&replay, consumer);
    free(replay.sources.items);
    free(replay.set.items);
    log_streams_free(&replay.streams);
    free(replay.opened);
    return !failed(failure);
}
