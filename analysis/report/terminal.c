/* The summary that people read when a run ends. */
#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/report/columns.h"
#include "analysis/report/summary.h"
#include "stctrace/units.h"

enum { TOP_FILES = 5, TOP_PROCESSES = 3, TOP_SITES = 3, TOP_FINDINGS = 3, TOP_WARNINGS = 8 };
enum { MIN_WIDTH = 60, NUMBERS_WIDTH = 34, PATTERN_WIDTH = 12 };

struct screen {
    const struct results *results;
    struct buffer out, text;
    size_t width; /* Where there is no terminal, names and sentences are kept whole. */
    const char *bold, *dim, *yellow, *plain;
};

static struct screen screen_for(const struct results *results, FILE *stream)
{
    struct screen screen = {results,   .width = SIZE_MAX, .bold = "",
                            .dim = "", .yellow = "",      .plain = ""};
    if (!isatty(fileno(stream)))
        return screen;
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    screen.width = size.ws_col ? MAX(size.ws_col, MIN_WIDTH) : 80;
    if (!terminal_takes_colour(fileno(stream)))
        return screen;
    screen.bold = "\033[1m";
    screen.dim = "\033[2m";
    screen.yellow = "\033[33m";
    screen.plain = "\033[0m";
    return screen;
}

static void show(struct screen *screen, FILE *stream)
{
    fputs(buffer_string(&screen->out), stream);
    fflush(stream);
    buffer_free(&screen->out);
    buffer_free(&screen->text);
}

/* Ends a line that has `used` columns with somebody else's text. */
static void end_with(struct screen *screen, size_t used, const char *text, size_t limit)
{
    text_fit(&screen->out, text, MIN(screen->width - used, limit));
    buffer_format(&screen->out, "%s\n", screen->plain);
}

/* Prints and empties the screen's text, broken between words. */
static void paragraph(struct screen *screen, const char *style, const char *indent)
{
    struct buffer escaped = {0};
    text_escape(&escaped, buffer_string(&screen->text), TEXT_ONE_LINE);
    buffer_add_string(&screen->out, style);
    size_t room = screen->width;
    for (const char *rest = buffer_string(&escaped); *rest;) {
        size_t length = strlen(rest);
        const char *gap = length > room ? memrchr(rest, ' ', room + 1) : NULL;
        if (gap && gap > rest && isdigit((unsigned char)gap[-1])) /* It stays with its unit. */
            gap = memrchr(rest, ' ', (size_t)(gap - rest));
        if (gap && gap > rest + strspn(rest, " "))
            length = (size_t)(gap - rest);
        buffer_add(&screen->out, rest, length);
        rest += length + (rest[length] == ' ');
        if (*rest)
            buffer_format(&screen->out, "\n%s", indent);
        room = screen->width - strlen(indent);
    }
    buffer_format(&screen->out, "%s\n", style[0] ? screen->plain : "");
    buffer_free(&escaped);
    screen->text.size = 0;
}

static void print_run(struct screen *screen)
{
    const struct results *results = screen->results;
    const struct tally *tally = results->tally;
    struct buffer *text = &screen->text;
    size_t processes = results->processes.count;
    buffer_format(text, "%s call%s by %s process%s", human_count(results->calls).text,
                  plural(results->calls), human_count(processes).text, processes == 1 ? "" : "es");
    if (results->many_hosts)
        buffer_format(text, " on %zu hosts", model_machine_count(tally->model));
    if (tally->has_times)
        buffer_format(text, " in %s", human_time(tally->duration).text);
    if (tally->stopped_calls + tally->unstopped_calls && tally->source != SOURCE_LOG)
        buffer_format(text, "; %s stopped, %s did not", human_count(tally->stopped_calls).text,
                      human_count(tally->unstopped_calls).text);
    if (results->tracer_share >= 0)
        buffer_format(text, "; tracer's share about %s", human_share(results->tracer_share).text);
    buffer_add_byte(text, '.');
    paragraph(screen, "", "");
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
        buffer_add_string(text, "No file I/O: no regular file was read or written");
    if (pair_sum(results->other_bytes))
        buffer_format(text, "; %s through pipes and the like",
                      human_bytes(pair_sum(results->other_bytes)).text);
    if (results->mapped_bytes)
        buffer_format(text, "; mapped %s", human_bytes(results->mapped_bytes).text);
    if (results->syncs)
        buffer_format(text, "; %s sync%s", human_count(results->syncs).text,
                      plural(results->syncs));
    if (results->syncs && results->timed)
        buffer_format(text, " took %s", human_time(results->sync_time).text);
    buffer_add_byte(text, '.');
    paragraph(screen, "", "");
}

static void print_heading(struct screen *screen, const char *rest)
{
    buffer_format(&screen->out, "%s%10s %10s %10s  %s%s\n", screen->dim, "read", "written", "calls",
                  rest, screen->plain);
}

static void print_numbers(struct screen *screen, const uint64_t bytes[2], uint64_t calls)
{
    buffer_format(&screen->out, "%10s %10s %10s  ", bytes[0] ? human_bytes(bytes[0]).text : "-",
                  bytes[1] ? human_bytes(bytes[1]).text : "-", human_count(calls).text);
}

static void print_files(struct screen *screen, size_t limit)
{
    const struct results *results = screen->results;
    for (size_t i = 0; i < results->files.count && i < limit; i++) {
        const struct file_result *file = &results->files.items[i];
        const struct traffic *traffic = &file->totals->traffic;
        if (!pair_sum(traffic->bytes))
            break;
        if (i == 0)
            print_heading(screen, "pattern     file");
        print_numbers(screen, traffic->bytes, pair_sum(traffic->calls));
        buffer_format(&screen->out, "%-*s", PATTERN_WIDTH,
                      file->pattern[0] ? file->pattern : file_type_name(file->file->type));
        struct buffer path = {0};
        path_text(file->file->name->path, &path);
        if (results->many_hosts)
            buffer_format(&path, " on %s", file->file->machine->name);
        end_with(screen, NUMBERS_WIDTH + PATTERN_WIDTH, path.bytes, SIZE_MAX);
        buffer_free(&path);
    }
}

static void print_processes(struct screen *screen)
{
    const struct results *results = screen->results;
    for (size_t i = 0; i < results->busiest_processes.count && i < TOP_PROCESSES; i++) {
        const struct process_result *process = &results->busiest_processes.items[i];
        if (!pair_sum(process->totals->stored_bytes))
            break;
        if (i == 0)
            print_heading(screen, "pid         process");
        print_numbers(screen, process->totals->stored_bytes, process->totals->calls);
        buffer_format(&screen->out, "%-*d", PATTERN_WIDTH, process->process->pid);
        /* The program's own name says more than the directories before it. */
        const char *command = process->process->command;
        const char *slash = memrchr(command, '/', strcspn(command, " "));
        end_with(screen, NUMBERS_WIDTH + PATTERN_WIDTH, slash ? slash + 1 : command, 100);
    }
}

static void print_code(struct screen *screen)
{
    const struct results *results = screen->results;
    struct buffer label = {0};
    for (size_t i = 0; i < results->sites.count && i < TOP_SITES; i++) {
        const struct stack_result *site = &results->sites.items[i];
        if (i == 0)
            print_heading(screen, "call site");
        print_numbers(screen, site->bytes, site->calls);
        end_with(screen, NUMBERS_WIDTH, site_label(site->frame, &label), 200);
    }
    buffer_free(&label);
    for (size_t i = 0; i < results->functions.count && i < TOP_SITES; i++) {
        const struct probed_function *function = &results->functions.items[i];
        if (i == 0)
            print_heading(screen, "time        probed function");
        print_numbers(screen, &function->inside.amount[WORK_BYTES_READ], function->entries);
        buffer_format(&screen->out, "%-*s", PATTERN_WIDTH,
                      human_time(function->inside.amount[WORK_TIME]).text);
        end_with(screen, NUMBERS_WIDTH + PATTERN_WIDTH, function->name, 200);
    }
}

static void print_findings(struct screen *screen)
{
    const struct results *results = screen->results;
    struct buffer *text = &screen->text, label = {0};
    for (size_t i = 0; i < results->findings.count && i < TOP_FINDINGS; i++) {
        const struct finding *finding = &results->findings.items[i];
        buffer_format(text, "%zu. %s", i + 1, finding->title);
        if (results->timed)
            buffer_format(text, " (about %s)", human_time(finding->cost).text);
        buffer_add_string(text, ": ");
        size_t used = text->size < screen->width - 20 ? text->size : 0;
        buffer_format(&screen->out, "%s%s", screen->bold, buffer_string(text));
        end_with(screen, used, finding->subject, 300);
        text->size = 0;
        buffer_format(text, "   %s", finding->evidence);
        if (finding->site)
            buffer_format(text, ", in %s", site_label(finding->site, &label));
        buffer_format(text, ". %s", finding->cure);
        paragraph(screen, "", "   ");
    }
    buffer_free(&label);
    if (results->findings.count > TOP_FINDINGS)
        buffer_format(&screen->out, "   findings.csv has %zu more.\n",
                      results->findings.count - TOP_FINDINGS);
}

static void print_warnings(struct screen *screen, size_t limit)
{
    const struct results *results = screen->results;
    for (size_t i = 0; i < results->warnings.count && i < limit; i++) {
        buffer_format(&screen->text, "Warning: %s", results->warnings.items[i]);
        paragraph(screen, screen->yellow, "   ");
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
    end_with(&screen, strlen("stctrace report: "), results->title, 200);
    if (results->tally->source != SOURCE_BLOCKS) {
        print_run(&screen);
        print_io(&screen);
    } else if (blocks->block_size) { /* It is 0 if the study failed. */
        buffer_format(&screen.out, "%s references to %s blocks.\n",
                      human_count(blocks->references).text, human_count(blocks->distinct).text);
    }
    print_files(&screen, TOP_FILES);
    print_processes(&screen);
    print_code(&screen);
    if (blocks->references) {
        buffer_format(&screen.text, "Cache: %s%s%s", blocks->sentence,
                      blocks->estimate_note[0] ? " " : "", blocks->estimate_note);
        paragraph(&screen, "", "   ");
    }
    print_findings(&screen);
    print_warnings(&screen, TOP_WARNINGS);
    if (folder) {
        buffer_add_string(&screen.out, "Full report: ");
        text_escape(&screen.out, folder, TEXT_ONE_LINE);
        buffer_add_string(&screen.out, "/report.html\n");
    }
    show(&screen, stream);
}

void summary_print_files(const struct results *results, size_t limit, FILE *stream)
{
    struct screen screen = screen_for(results, stream);
    print_files(&screen, limit);
    if (!screen.out.size)
        buffer_add_string(&screen.out, "No file I/O so far.\n");
    show(&screen, stream);
}

void summary_print_warnings(const struct results *results, FILE *stream)
{
    struct screen screen = screen_for(results, stream);
    print_warnings(&screen, SIZE_MAX);
    show(&screen, stream);
}
