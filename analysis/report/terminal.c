/* The summary that people read when a run ends. */

#include "analysis/report/columns.h"
#include "analysis/report/disk_section.h"
#include "analysis/report/screen.h"
#include "analysis/report/summary.h"
#include "analysis/report/waiting.h"
#include "stctrace/clock.h"
#include "stctrace/units.h"

enum { TOP_FILES = 5, TOP_PROCESSES = 3, TOP_SITES = 3, TOP_FINDINGS = 3, TOP_WARNINGS = 8 };
enum { NUMBERS_WIDTH = 31, TIME_WIDTH = 9, PATTERN_WIDTH = 11 };

/* A row with less than this share of the bytes and of the time would only be in the way. */
#define LEAST_SHARE 0.01

/* Of the run, for a use of time to be worth a mention. */
#define LEAST_TIME_SHARE 0.001

/* In a run of some length, a finding that costs less than this share of it gets no room. */
#define MINOR_COST 0.01
#define SHORT_RUN (500 * MILLISECOND)

static void print_sentence(struct screen *screen, const char *style, const char *sentence)
{
    if (!sentence[0])
        return;
    buffer_add_string(&screen->text, sentence);
    screen_paragraph(screen, style, "   ");
}

static void print_outcome(struct screen *screen)
{
    const struct results *results = screen->results;
    print_sentence(screen, screen->bold, results->outcome);
    for (size_t i = 0; i < results->explanations.count; i++) {
        buffer_format(&screen->text, "   %s", results->explanations.items[i].text);
        screen_paragraph(screen, screen->yellow, "      ");
    }
}

static void print_time(struct screen *screen)
{
    static const char *const names[TIME_PARTS] = {"computing",      "in file I/O",
                                                  "in syncs",       "waiting for a CPU",
                                                  "in other waits", "on tracing"};
    const struct results *results = screen->results;
    const struct time_split *time = &results->time;
    struct buffer *text = &screen->text;
    print_sentence(screen, results->explanations.count ? "" : screen->bold, results->verdict);
    if (!time->has_cpu)
        return;
    buffer_format(text, "In %s ", human_time(results->tally->duration).text);
    if (time->threads > 1)
        buffer_format(text, "its %s threads together spent", human_count(time->threads).text);
    else
        buffer_add_string(text, "it spent");
    uint64_t least = share_of(results->tally->duration, LEAST_TIME_SHARE);
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        if (part <= PART_FILE_IO || time->parts[part] > least)
            buffer_format(text, "%s %s %s", part ? "," : "",
                          time->parts[part] ? human_time(time->parts[part]).text : "no time",
                          names[part]);
    buffer_add_byte(text, '.');
    screen_paragraph(screen, "", "   ");
}

static void print_trace(struct screen *screen)
{
    const struct results *results = screen->results;
    const struct tally *tally = results->tally;
    struct buffer *text = &screen->text;
    size_t processes = results->processes.count;
    buffer_format(text, "%s call%s by %s process%s", human_count(results->calls).text,
                  plural(results->calls), human_count(processes).text, processes == 1 ? "" : "es");
    if (results->many_hosts)
        buffer_format(text, " on %zu hosts", model_machine_count(tally->model));
    if (tally->has_times && !results->time.has_cpu)
        buffer_format(text, " in %s", human_time(tally->duration).text);
    if (results->tracer_share >= 0)
        buffer_format(text, "; tracing took about %s of the run",
                      human_share(results->tracer_share).text);
    bool times_matter = results->bound || results->findings.count || !results->time.has_cpu;
    buffer_add_byte(text, '.');
    if (times_matter && results->time_note[0])
        buffer_format(text, " %s", results->time_note);
    screen_paragraph(screen, screen->dim, "   ");
}

static void add_mapped_io(const struct results *results, struct buffer *text)
{
    const char *bound = results->map_is_bound ? "at most " : "";
    if (!results->has_ranked_maps)
        return;
    buffer_format(text, " Through mappings it read %s%s", bound,
                  human_bytes(results->map_bytes[0]).text);
    if (results->code_bytes)
        buffer_format(text, " (%s of it code)", human_bytes(results->code_bytes).text);
    if (results->map_bytes[1])
        buffer_format(text, " and wrote %s%s", bound, human_bytes(results->map_bytes[1]).text);
    buffer_add_byte(text, '.');
}

static void print_io(struct screen *screen)
{
    const struct results *results = screen->results;
    const uint64_t *bytes = results->tally->stored.bytes;
    struct buffer *text = &screen->text;
    if (pair_sum(bytes))
        buffer_format(text, "Read %s and wrote %s in %s file%s",
                      bytes[0] ? human_bytes(bytes[0]).text : "nothing",
                      bytes[1] ? human_bytes(bytes[1]).text : "nothing",
                      human_count(results->stored_files).text, plural(results->stored_files));
    else
        buffer_add_string(text, results->has_ranked_maps
                                    ? "No call read or wrote a regular file"
                                    : "No file I/O: no regular file was read or written");
    if (pair_sum(results->other_bytes))
        buffer_format(text, "; %s through pipes and the like",
                      human_bytes(pair_sum(results->other_bytes)).text);
    if (results->mapped_bytes)
        buffer_format(text, "; mapped %s", human_bytes(results->mapped_bytes).text);
    if (results->syncs)
        buffer_format(text, "; %s sync%s", human_count(results->syncs).text,
                      plural(results->syncs));
    buffer_add_byte(text, '.');
    add_mapped_io(results, text);
    buffer_format(text, "%s%s", results->storage_note[0] ? " " : "", results->storage_note);
    screen_paragraph(screen, "", "   ");
}

static void print_heading(struct screen *screen, bool timed, const char *rest)
{
    buffer_format(&screen->out, "%s%9s %9s %9s%s  %s%s\n", screen->dim, "read", "written", "calls",
                  timed ? " I/O time" : "", rest, screen->plain);
}

/* `time` is NULL if the table has no such column. Returns the width. */
static size_t print_numbers(struct screen *screen, const uint64_t bytes[2], uint64_t calls,
                            const uint64_t *time)
{
    buffer_format(&screen->out, "%9s %9s %9s", bytes[0] ? human_bytes(bytes[0]).text : "-",
                  bytes[1] ? human_bytes(bytes[1]).text : "-", human_count(calls).text);
    if (time)
        buffer_format(&screen->out, " %8s", *time ? human_time(*time).text : "-");
    buffer_add_string(&screen->out, "  ");
    return NUMBERS_WIDTH + (time ? TIME_WIDTH : 0);
}

static void print_place(struct screen *screen, const struct place_result *place)
{
    const struct results *results = screen->results;
    const struct directory_result *sums = &place->sums;
    const uint64_t bytes[] = {add_capped(sums->traffic.bytes[0], sums->map_bytes[0]),
                              add_capped(sums->traffic.bytes[1], sums->map_bytes[1])};
    size_t used = print_numbers(screen, bytes, pair_sum(sums->traffic.calls),
                                results->timed ? &sums->time : NULL);
    buffer_format(&screen->out, "%-*s", PATTERN_WIDTH,
                  sums->map_is_bound        ? "at most"
                  : !place->file            ? "folder"
                  : place->file->pattern[0] ? place->file->pattern
                                            : file_type_name(place->file->file->type));
    struct buffer path = {0};
    path_text(sums->path, &path);
    if (!place->file)
        buffer_format(&path, "/ (%s %sfiles)", human_count(sums->files).text,
                      place->partial ? "other " : "");
    else if (place->file->file->peer_address)
        buffer_format(&path, " with %s", place->file->file->peer_address);
    else if (place->file->map_ranked)
        buffer_add_string(&path, place->file->file->is_code ? " (mapped code)" : " (mapped)");
    if (place->file && file_has_namesake(place->file->file))
        buffer_format(&path, " in mount namespace %u", place->file->file->mount_namespace);
    if (results->many_hosts)
        buffer_format(&path, " on %s", sums->machine->name);
    screen_end_line(screen, used + PATTERN_WIDTH, buffer_string(&path), SIZE_MAX);
    buffer_free(&path);
}

static void print_files(struct screen *screen, size_t limit, bool all)
{
    const struct results *results = screen->results;
    uint64_t least_bytes =
        share_of(add_capped(pair_sum(results->tally->stored.bytes),
                            results->has_ranked_maps ? pair_sum(results->map_bytes) : 0),
                 LEAST_SHARE);
    for (size_t i = 0, shown = 0; i < results->places.count && shown < limit; i++) {
        const struct place_result *place = &results->places.items[i];
        if (!all && place->weight < LEAST_SHARE &&
            pair_sum(place->sums.traffic.bytes) < least_bytes)
            continue;
        if (!shown++)
            print_heading(screen, results->timed, "pattern    file");
        print_place(screen, place);
    }
}

/* One process has nothing to add to the totals. */
static void print_processes(struct screen *screen)
{
    const struct results *results = screen->results;
    size_t count = results->busiest_processes.count;
    for (size_t i = 0; count > 1 && i < count && i < TOP_PROCESSES; i++) {
        const struct process_result *process = &results->busiest_processes.items[i];
        if (!pair_sum(process->totals->stored_bytes))
            break;
        if (i == 0)
            print_heading(screen, results->timed, "pid        process");
        uint64_t time =
            add_capped(process->time.parts[PART_FILE_IO], process->time.parts[PART_SYNCS]);
        size_t used = print_numbers(screen, process->totals->stored_bytes, process->totals->calls,
                                    results->timed ? &time : NULL);
        buffer_format(&screen->out, "%-*d", PATTERN_WIDTH, process->process->pid);
        screen_end_line(screen, used + PATTERN_WIDTH, process->name, 100);
    }
}

static void print_code(struct screen *screen)
{
    const struct results *results = screen->results;
    struct buffer label = {0};
    for (size_t i = 0; i < results->sites.count && i < TOP_SITES; i++) {
        const struct stack_result *site = &results->sites.items[i];
        if (i == 0)
            print_heading(screen, results->timed, "call site");
        size_t used =
            print_numbers(screen, site->bytes, site->calls, results->timed ? &site->time : NULL);
        screen_end_line(screen, used, site_label(site->frame, &label), 200);
    }
    buffer_free(&label);
    for (size_t i = 0; i < results->functions.count && i < TOP_SITES; i++) {
        const struct probed_function *function = &results->functions.items[i];
        if (i == 0)
            print_heading(screen, false, "time       probed function");
        print_numbers(screen, &function->inside.amount[WORK_BYTES_READ], function->entries, NULL);
        buffer_format(&screen->out, "%-*s", PATTERN_WIDTH,
                      human_time(function->inside.amount[WORK_TIME]).text);
        screen_end_line(screen, NUMBERS_WIDTH + PATTERN_WIDTH, function->name, 200);
    }
}

static void print_finding(struct screen *screen, const struct finding *finding, size_t rank)
{
    struct buffer *text = &screen->text, label = {0};
    buffer_format(text, "%zu. %s", rank, finding->title);
    if (screen->results->timed)
        buffer_format(text, " (about %s)", human_time(finding->cost).text);
    buffer_add_string(text, ": ");
    size_t used = text->size < screen->width - 20 ? text->size : 0;
    buffer_format(&screen->out, "%s%s", screen->bold, buffer_string(text));
    screen_end_line(screen, used, finding->subject, 300);
    text->size = 0;
    buffer_format(text, "   %s", finding->evidence);
    if (finding->site)
        buffer_format(text, ", in %s", site_label(finding->site, &label));
    if (finding->file && finding->process && screen->results->processes.count > 1)
        buffer_format(text, "; mostly by process %d%s%s%s", finding->process->process->pid,
                      finding->process->name[0] ? " (" : "", finding->process->name,
                      finding->process->name[0] ? ")" : "");
    buffer_format(text, ". %s", finding->cure);
    screen_paragraph(screen, "", "   ");
    buffer_free(&label);
}

/* A leak's harm is not its time. */
static bool is_minor(const struct results *results, const struct finding *finding)
{
    uint64_t run = less(results->tally->duration, results->tracer_time);
    return results->time.has_cpu && run >= SHORT_RUN && finding->cost < share_of(run, MINOR_COST) &&
           strcmp(finding->kind, "descriptor-leak") != 0;
}

static void print_findings(struct screen *screen)
{
    const struct results *results = screen->results;
    size_t shown = 0, minor = 0, count = results->findings.count;
    for (size_t i = 0; i < count; i++) {
        if (is_minor(results, &results->findings.items[i]))
            minor++;
        else if (shown < TOP_FINDINGS)
            print_finding(screen, &results->findings.items[i], ++shown);
    }
    if (shown < count) {
        buffer_format(&screen->text, "findings.csv has %zu %sfinding%s%s.", count - shown,
                      shown ? "more " : "", plural(count - shown),
                      shown + minor == count ? " of under 1% of the run" : "");
        screen_paragraph(screen, "", "   ");
    }
}

/* Nobody asks about a cache for files that are read once from end to end. */
static bool raises_cache_question(const struct results *results)
{
    const struct block_answers *blocks = results->blocks;
    if (results->tally->source == SOURCE_BLOCKS)
        return blocks->references;
    if (results->explanations.count)
        return false;
    if (blocks->verdict != CACHE_LITTLE_REUSE || !blocks->caveat[0])
        return blocks->caveat[0] || blocks->verdict == CACHE_FIRST_TOUCHES;
    return results->tally->source == SOURCE_ATTACH ||
           strcmp(results->files.count ? results->files.items[0].pattern : "", "sequential") != 0;
}

static void print_cache(struct screen *screen)
{
    const struct results *results = screen->results;
    const struct block_answers *blocks = results->blocks;
    if (!raises_cache_question(results))
        return;
    buffer_format(&screen->text, "Cache: %s%s%s", blocks->sentence, blocks->caveat[0] ? " " : "",
                  blocks->caveat);
    screen_paragraph(screen, "", "   ");
}

static void print_warnings(struct screen *screen, size_t limit)
{
    const struct results *results = screen->results;
    for (size_t i = 0; i < results->warnings.count && i < limit; i++) {
        buffer_format(&screen->text, "Warning: %s", results->warnings.items[i]);
        screen_paragraph(screen, screen->yellow, "   ");
    }
    if (results->warnings.count > limit)
        buffer_format(&screen->out, "   summary.json has %zu more.\n",
                      results->warnings.count - limit);
}

void summary_print(const struct results *results, const char *folder, FILE *stream)
{
    struct screen screen = screen_for(results, stream);
    const struct block_answers *blocks = results->blocks;
    buffer_format(&screen.out, "\n%sstctrace report: ", screen.bold);
    screen_end_line(&screen, strlen("stctrace report: "), results->title, 200);
    if (results->tally->source != SOURCE_BLOCKS) {
        print_outcome(&screen);
        print_time(&screen);
        print_io(&screen);
        disk_section_print(&screen);
    } else if (blocks->block_size) { /* It is 0 if the study failed. */
        buffer_format(&screen.out, "%s references to %s blocks.\n",
                      human_count(blocks->references).text, human_count(blocks->distinct).text);
    }
    print_files(&screen, TOP_FILES, false);
    print_processes(&screen);
    print_code(&screen);
    waiting_print(&screen);
    print_findings(&screen);
    print_cache(&screen);
    if (results->tally->source != SOURCE_BLOCKS)
        print_trace(&screen);
    print_warnings(&screen, TOP_WARNINGS);
    if (folder) {
        buffer_add_string(&screen.out, "Full report: ");
        text_escape(&screen.out, folder, TEXT_ONE_LINE);
        buffer_add_string(&screen.out, "/report.html\n");
    }
    screen_show(&screen, stream);
}

void summary_print_files(const struct results *results, size_t limit, FILE *stream)
{
    struct screen screen = screen_for(results, stream);
    print_files(&screen, limit, true);
    if (!screen.out.size)
        buffer_add_string(&screen.out, "No file I/O so far.\n");
    screen_show(&screen, stream);
}

void summary_print_warnings(const struct results *results, FILE *stream)
{
    struct screen screen = screen_for(results, stream);
    print_warnings(&screen, SIZE_MAX);
    screen_show(&screen, stream);
}
