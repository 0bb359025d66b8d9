/*
 * Habits that cost time. Each kind gives at most one finding, which adds up all the files or
 * processes that have the habit and names the worst. The thresholds are far above what start-up
 * code and buffered I/O do.
 */
#include "analysis/stats/results.h"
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
    MIN_FAILED_SEARCHES = 150,
    MIN_REOPENS = 100,
    MIN_REOPENS_PER_PROCESS = 50,
    MIN_UNCLOSED = 200,
};

/* What a call is taken to cost, in nanoseconds, where the trace has no durations. */
enum { NOMINAL_CALL = 500, NOMINAL_LOOKUP = 2000, NOMINAL_SYNC = 500000, NOMINAL_BYTES_PER_NS = 8 };

struct waste {
    uint64_t calls, cost;
};

struct inquiry {
    const struct results *results;
    const struct file_result *file;
    enum habit habit;
    struct buffer *evidence; /* NULL while only the size of the waste is wanted. */
};

/* Taking out the bias of a stop can leave less than any call really takes. */
static struct waste waste_of(const struct results *results, uint64_t calls, double share,
                             struct timing time, uint64_t nominal)
{
    double measured = share * (double)timing_net(time, results->tally->duration_bias);
    uint64_t cost = measured < (double)INT64_MAX ? (uint64_t)measured : INT64_MAX;
    uint64_t least = results->timed ? calls * (NOMINAL_CALL / 5) : nominal;
    return (struct waste){calls, cost > least ? cost : least};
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
    return waste_of(inquiry->results, tiny, (double)tiny / (double)calls, file->totals->time[write],
                    tiny * NOMINAL_CALL);
}

/* Each process has to read what it needs once. */
static struct waste rereading(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    uint64_t moved = file->totals->traffic.bytes[0];
    double needed = (double)file->touched[0] * file->totals->readers.count;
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
    return waste_of(inquiry->results, calls, share, file->totals->time[0],
                    calls * NOMINAL_CALL + bytes / NOMINAL_BYTES_PER_NS);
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
                    extras->seek_time, pairs * NOMINAL_CALL);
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
    return waste_of(inquiry->results, syncs, 1, time, syncs * NOMINAL_SYNC);
}

/* Directories are opened again to walk them, and /proc to see what has changed. */
static struct waste reopening(const struct inquiry *inquiry)
{
    const struct file_result *file = inquiry->file;
    uint64_t reopens = file->reopens, openers = file->totals->openers.count;
    if (!file_is_storage(file->file) || reopens < MIN_REOPENS ||
        reopens < MIN_REOPENS_PER_PROCESS * openers)
        return (struct waste){0};
    if (inquiry->evidence)
        buffer_format(inquiry->evidence, "opened %s times by %s process%s",
                      human_count(file->file->opens).text, human_count(openers).text,
                      openers == 1 ? "" : "es");
    return waste_of(inquiry->results, 2 * reopens, (double)reopens / (double)file->file->opens,
                    file->totals->open_time, reopens * (NOMINAL_LOOKUP + NOMINAL_CALL));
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
    [HABIT_SEARCHING] = {"search-path-storm", "Failed lookups along a search path",
                         "Shorten the search path, or put the directories with most hits first.",
                         NULL},
    [HABIT_REOPENING] = {"open-close-churn", "The same file is opened again and again",
                         "Keep it open, or keep what was read from it.", reopening},
    [HABIT_LEAKING] = {"descriptor-leak", "Descriptors pile up",
                       "Close each one when it is done with, before the limit is reached.", NULL},
};

/* Takes over the two buffers. */
static void add_finding(struct results *results, enum habit habit, struct waste waste,
                        uint64_t subjects, uint32_t worst, struct buffer texts[2])
{
    ARRAY_PUSH(results->findings, (struct finding){
                                      .kind = habits[habit].kind,
                                      .title = habits[habit].title,
                                      .subject = buffer_string(&texts[0]),
                                      .evidence = buffer_string(&texts[1]),
                                      .cure = habits[habit].cure,
                                      .subjects = subjects,
                                      .calls = waste.calls,
                                      .cost = waste.cost,
                                      .site = blame_find(&results->tally->stacks, habit, worst),
                                  });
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
    add_finding(results, habit, total, subjects, worst->file->id, texts);
}

static const char *suffix_of(const struct missing *name)
{
    const char *dot = strrchr(name->text, '.');
    return dot && dot != name->text ? dot : "";
}

/* The suffix that most failed lookups have, by majority vote, or "". */
static const char *usual_suffix(const struct results *results)
{
    const char *leader = "";
    uint64_t lead = 0;
    for (size_t i = 0; i < results->missing_names.count; i++) {
        const struct missing *name = &results->missing_names.items[i];
        if (strcmp(suffix_of(name), leader) == 0) {
            lead += name->failures;
        } else if (name->failures > lead) {
            lead = name->failures - lead;
            leader = suffix_of(name);
        } else {
            lead -= name->failures;
        }
    }
    uint64_t failures = 0;
    for (size_t i = 0; i < results->missing_names.count; i++)
        if (strcmp(suffix_of(&results->missing_names.items[i]), leader) == 0)
            failures += results->missing_names.items[i].failures;
    return 2 * failures > results->tally->lookups.failures ? leader : "";
}

/* Asking whether one path exists is no search, unless little else is ever found. */
static void examine_lookups(struct results *results)
{
    const struct lookups *lookups = &results->tally->lookups;
    bool mostly_fail = 4 * lookups->failures >= 3 * lookups->attempts &&
                       lookups->by_path.count >= MIN_FAILED_SEARCHES;
    const struct missing *worst = NULL;
    uint64_t failures = 0, names = 0;
    const char *suffix = usual_suffix(results);
    struct timing time = {0};
    for (size_t i = 0; i < results->missing_names.count; i++) {
        const struct missing *name = &results->missing_names.items[i];
        if (name->paths < 2 && !mostly_fail)
            continue;
        if (!worst || (suffix[0] && strcmp(suffix_of(worst), suffix) != 0 &&
                       strcmp(suffix_of(name), suffix) == 0))
            worst = name;
        names++;
        failures += name->failures;
        timing_add(&time, name->time);
    }
    if (!worst || failures < MIN_FAILED_SEARCHES || 10 * failures < lookups->attempts)
        return;
    struct buffer texts[2] = {0};
    buffer_add_string(&texts[0], worst->text);
    buffer_format(&texts[1],
                  "missed %s time%s in %s place%s; %s of %s lookups failed, for %s name%s",
                  human_count(worst->failures).text, plural(worst->failures),
                  human_count(worst->paths).text, plural(worst->paths), human_count(failures).text,
                  human_count(lookups->attempts).text, human_count(names).text, plural(names));
    if (suffix[0])
        buffer_format(&texts[1], ", most of them %s%s", suffix,
                      strcmp(suffix, ".h") == 0 ? " headers" : " files");
    add_finding(results, HABIT_SEARCHING,
                waste_of(results, failures, 1, time, failures * NOMINAL_LOOKUP), names, 0, texts);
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
    buffer_format(&texts[0], "%d %s", worst->process->pid, worst->process->command);
    buffer_format(&texts[1], "%s of the %s descriptors that it opened were still open at the end",
                  human_count(worst->totals->unclosed).text,
                  human_count(worst->totals->opens).text);
    add_finding(results, HABIT_LEAKING, (struct waste){unclosed, unclosed * NOMINAL_LOOKUP},
                subjects, worst->process->id, texts);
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
    examine_lookups(results);
    examine_processes(results);
    ARRAY_SORT(results->findings, compare_findings);
}
