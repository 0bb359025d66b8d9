/*
 * Habits that cost time. Each kind gives at most one finding, which adds up all the files or
 * processes that have the habit and names the worst. The thresholds are far above what start-up
 * code and buffered I/O do.
 */
#include "analysis/stats/findings.h"
#include "stctrace/units.h"

enum {
    MIN_TINY_REQUESTS = 1000,
    MIN_TINY_MESSAGES = 20000, /* On a pipe or socket, where small messages are often the point. */
    MIN_REREAD_CALLS = 500,
    MIN_REREAD_BYTES = 16 << 20,
    MIN_TIMES_READ = 3,
    MIN_SEEK_PAIRS = 500,
    MIN_SYNCS = 20,
    MAX_WRITES_PER_SYNC = 4,
    MAX_BYTES_PER_SYNC = 256 << 10,

    MIN_REOPENS = 100,
    MIN_REOPENS_PER_PROCESS = 50,
    MIN_UNCLOSED = 200,
};

struct inquiry {
    const struct results *results;
    const struct file_result *file;
    enum habit habit;
    struct buffer *evidence; /* NULL while only the size of the waste is wanted. */
};

/* Taking out the bias of a stop can leave less than any call really takes. */
struct waste waste_of(const struct results *results, uint64_t calls, double share,
                      struct timing time)
{
    static const struct time_rule by_model = {CLOCK_BUSY, .stall_share = 1, .sync_share = 1};
    bool measured = results->timed && results->tally->source != SOURCE_LOG;
    uint64_t cost = share_of(timing_net(time, measured ? &results->rule : &by_model), share);
    return (struct waste){calls, MAX(cost, calls * (MODEL_TRIVIAL_CALL / 2))};
}

static struct waste tiny_requests(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    bool write = inquiry->habit == HABIT_TINY_WRITES;
    enum file_type type = file->file->type;
    uint64_t tiny = file->extras->tiny[write], calls = file->totals->traffic.calls[write];
    bool messages = type == FILE_PIPE || type == FILE_SOCKET || type == FILE_UNKNOWN;
    if (type == FILE_TERMINAL || type == FILE_ANONYMOUS || 2 * tiny < calls ||
        tiny < (messages ? MIN_TINY_MESSAGES : MIN_TINY_REQUESTS))
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "%s %s moved %s, %s each", human_count(calls).text,
                      write ? "writes" : "reads",
                      human_bytes(file->totals->traffic.bytes[write]).text,
                      human_bytes(file->totals->traffic.bytes[write] / calls).text);
    /* A buffer would not save the time spent waiting for the other end. */
    struct timing time = file->totals->time[write];
    if (!file_has_offsets(file->file) && time.modelled / calls > MODEL_TRANSFER)
        time = (struct timing){.total = calls * MODEL_TRANSFER, .modelled = calls * MODEL_TRANSFER};
    return waste_of(inquiry->results, tiny, (double)tiny / (double)calls, time);
}

/* Each process has to read what it needs once. */
static struct waste rereading(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    uint64_t moved = file->totals->traffic.bytes[0];
    double needed = (double)file->touched[0] * file->totals->readers;
    if (!file_is_storage(file->file) || needed <= 0 || (double)moved < MIN_TIMES_READ * needed)
        return (struct waste){0};
    double share = 1 - needed / (double)moved;
    uint64_t calls = (uint64_t)(share * (double)file->totals->traffic.calls[0]);
    uint64_t bytes = moved - (uint64_t)needed;
    if (calls < MIN_REREAD_CALLS && bytes < MIN_REREAD_BYTES)
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "%s was read from %s of the file, %s times over",
                      human_bytes(moved).text, human_bytes(file->touched[0]).text,
                      human_count((moved + file->touched[0] / 2) / file->touched[0]).text);
    return waste_of(inquiry->results, calls, share, file->totals->time[0]);
}

static struct waste seek_pairs(const struct inquiry *inquiry)
{
    const struct file_extras *extras = inquiry->file->extras;
    uint64_t pairs = extras->seek_pairs, calls = pair_sum(inquiry->file->totals->traffic.calls);
    if (pairs < MIN_SEEK_PAIRS || 2 * pairs < calls || extras->seeks < pairs)
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "%s of %s reads and writes came straight after an lseek",
                      human_count(pairs).text, human_count(calls).text);
    return waste_of(inquiry->results, pairs, (double)pairs / (double)extras->seeks,
                    extras->seek_time);
}

static struct waste eager_syncs(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    uint64_t syncs = file->extras->syncs + file->extras->synced_writes;
    uint64_t writes = file->totals->traffic.calls[1];
    if (syncs < MIN_SYNCS || writes < MIN_SYNCS || writes > MAX_WRITES_PER_SYNC * syncs ||
        file->totals->traffic.bytes[1] / syncs > MAX_BYTES_PER_SYNC)
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "%s syncs for %s writes, %s a sync",
                      human_count(syncs).text, human_count(writes).text,
                      human_bytes(file->totals->traffic.bytes[1] / syncs).text);
    struct timing time = file->extras->sync_time;
    if (file->extras->synced_writes)
        timing_add(&time, file->totals->time[1]);
    return waste_of(inquiry->results, syncs, 1, time);
}

/* Directories are opened again to walk them, and /proc to see what has changed. */
static struct waste reopening(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    uint64_t reopens = file->reopens, openers = file->totals->openers;
    if (!file_is_storage(file->file) || reopens < MIN_REOPENS ||
        reopens < MIN_REOPENS_PER_PROCESS * openers)
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "opened %s times by %s process%s",
                      human_count(file->file->opens).text, human_count(openers).text,
                      openers == 1 ? "" : "es");
    return waste_of(inquiry->results, 2 * reopens, (double)reopens / (double)file->file->opens,
                    file->totals->open_time);
}

static const struct {
    const char *kind, *title, *cure;
    struct waste (*examine)(const struct inquiry *inquiry);
} habits[HABIT_COUNT] = {
    [HABIT_TINY_READS] = {"tiny-reads", "Tiny reads", "Read through a buffer of 64 KiB or so.",
                          tiny_requests},
    [HABIT_TINY_WRITES] = {"tiny-writes", "Tiny writes",
                           "Gather them in a buffer of 64 KiB or so, and flush less often.",
                           tiny_requests},
    [HABIT_REREADING] = {"re-reading", "The same bytes are read again and again",
                         "Give the program a larger cache, or map the file.", rereading},
    [HABIT_SEEK_PAIRS] = {"seek-then-read", "A seek before each read or write",
                          "Use pread and pwrite, which take the offset themselves.", seek_pairs},
    [HABIT_SYNCS] = {"sync-every-write", "A sync after nearly every write",
                     "Sync once for a batch of writes, as a larger transaction does.", eager_syncs},
    [HABIT_SEARCHING] = {"search-path-storm", "Failed lookups along a search path", NULL, NULL},
    [HABIT_REOPENING] = {"open-close-churn", "The same file is opened again and again",
                         "Keep it open, or keep what was read from it.", reopening},
    [HABIT_LEAKING] = {"descriptor-leak", "Descriptors pile up",
                       "Close each one when it is done with, before the limit is reached.", NULL},
};

/* `subject` is the id that the habit's call sites were blamed under. */
static void add_finding(struct results *results, enum habit habit, struct finding finding,
                        uint32_t subject)
{
    finding.kind = habits[habit].kind;
    finding.title = habits[habit].title;
    finding.cure = finding.cure ? finding.cure : copy_string(habits[habit].cure);
    finding.site = blame_find(&results->tally->stacks, habit, subject);
    ARRAY_PUSH(results->findings, finding);
}

static uint64_t part_in_habit(const struct file_use *use, enum habit habit)
{
    switch (habit) {
    case HABIT_TINY_WRITES:
        return use->traffic.calls[1];
    case HABIT_SEEK_PAIRS:
        return use->seeks;
    case HABIT_SYNCS:
        return use->syncs + use->traffic.calls[1];
    case HABIT_REOPENING:
        return use->opens;
    default:
        return use->traffic.calls[0];
    }
}

static const struct process_result *main_user(const struct results *results, uint32_t file,
                                              enum habit habit)
{
    const struct file_use *most = NULL;
    for (size_t i = 0; i < results->uses.count; i++) {
        const struct file_use *use = results->uses.items[i];
        if (use->file == file && (!most || part_in_habit(use, habit) > part_in_habit(most, habit)))
            most = use;
    }
    return most ? results->process_by_id[most->process] : NULL;
}

static void examine_files(struct results *results, enum habit habit)
{
    struct inquiry inquiry = {.results = results, .habit = habit};
    const struct file_result *worst = NULL;
    struct waste total = {0};
    uint64_t subjects = 0, highest = 0;
    for (size_t i = 0; i < results->files.count; i++) {
        inquiry.file = &results->files.items[i];
        struct waste waste = habits[habit].examine(&inquiry);
        if (!waste.calls)
            continue;
        subjects++;
        total = (struct waste){total.calls + waste.calls, add_capped(total.cost, waste.cost)};
        if (!worst || waste.cost > highest) {
            worst = inquiry.file;
            highest = waste.cost;
        }
    }
    if (!worst)
        return;
    struct buffer texts[2] = {0};
    path_text(worst->file->name->path, &texts[0]);
    habits[habit].examine(&(struct inquiry){results, worst, habit, &texts[1]});
    if (subjects > 1)
        buffer_format(&texts[1], "; likewise %s more file%s", human_count(subjects - 1).text,
                      plural(subjects - 1));
    struct finding finding = {
        .subject = buffer_string(&texts[0]),
        .evidence = buffer_string(&texts[1]),
        .process = main_user(results, worst->file->id, habit),
        .file = worst->file->id,
        .subjects = subjects,
        .calls = total.calls,
        .cost = total.cost,
    };
    add_finding(results, habit, finding, worst->file->id);
}

static void examine_processes(struct results *results)
{
    const struct process_result *worst = NULL;
    uint64_t subjects = 0, unclosed = 0;
    for (size_t i = 0; i < results->processes.count; i++) {
        const struct process_result *process = &results->processes.items[i];
        if (process->totals->unclosed < MIN_UNCLOSED)
            continue;
        subjects++;
        unclosed += process->totals->unclosed;
        if (!worst || process->totals->unclosed > worst->totals->unclosed)
            worst = process;
    }
    if (!worst)
        return;
    struct buffer texts[2] = {0};
    buffer_format(&texts[0], "%d %s", worst->process->pid, worst->name);
    buffer_format(&texts[1], "%s of the %s descriptors that it opened were still open at the end",
                  human_count(worst->totals->unclosed).text,
                  human_count(worst->totals->opens).text);
    struct finding finding = {
        .subject = buffer_string(&texts[0]),
        .evidence = buffer_string(&texts[1]),
        .process = worst,
        .subjects = subjects,
        .calls = unclosed,
        .cost = unclosed * MODEL_LOOKUP,
    };
    add_finding(results, HABIT_LEAKING, finding, worst->process->id);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = descending(a->cost, b->cost);
    return order ? order : strcmp(a->kind, b->kind);
}

void results_add_findings(struct results *results)
{
    for (enum habit habit = 0; habit < HABIT_COUNT; habit++)
        if (habits[habit].examine)
            examine_files(results, habit);
    struct finding search = find_search_list(results);
    if (search.calls)
        add_finding(results, HABIT_SEARCHING, search, 0);
    examine_processes(results);
    ARRAY_SORT(results->findings, compare_findings);
}
