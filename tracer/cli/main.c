#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "stctrace/version.h"
#include "tracer/cli/front.h"
#include "tracer/cli/outputs.h"

/* The message may quote a file name, which must not break the line or drive the terminal. */
static void print_failure(const struct failure *failure)
{
    char line[4 * sizeof failure->message], *end = line;
    for (const char *c = failure->message; *c; c++) {
        unsigned char byte = (unsigned char)*c;
        end += snprintf(end, 5, byte < ' ' || byte == 0x7f ? "\\%03o" : "%c", byte);
    }
    fprintf(stderr, "stctrace: %.*s\n", (int)(end - line), line);
}

static bool replay(const struct options *options, struct sink *sink, struct failure *failure)
{
    signal(SIGXFSZ, SIG_IGN);
    bool replayed = replay_run(&options->replay, sink, failure);
    return sink->finish(sink, failure) && replayed;
}

/* Otherwise a file of ours could take the number, and be written to as if it were the stream. */
static void reserve_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static bool run(struct options *options, const char *program, struct live_outcome *outcome,
                struct failure *failure)
{
    static struct outputs outputs;
    if (options->help || options->version) {
        if (options->help)
            options_print_help(stdout);
        else
            puts("stctrace " STCTRACE_VERSION);
        return fflush(stdout) == 0 || FAIL(failure, "cannot write to standard output: %m");
    }
    reserve_standard_descriptors();
    struct live_options *live = &options->live;
    if ((live->command || live->attach_filter) && !front_split(live, failure))
        return false;
    if (!outputs_open(&outputs, options, program, failure))
        return false;
    if (options->replaying)
        return replay(options, &outputs.sink, failure);
    return live_run(live, &outputs.sink, outcome, failure);
}

int main(int argc, char **argv)
{
    static struct options options;
    struct live_outcome outcome = {0};
    struct failure failure = {0};
    if (!options_parse(&options, argc, argv, &failure) ||
        !run(&options, argv[0], &outcome, &failure)) {
        print_failure(&failure);
        outcome.exit_status = outcome.exit_status ? outcome.exit_status : 1;
        outcome.fatal_signal = 0;
    }
    if (outcome.lingering) {
        front_release(&options.live.front, &outcome);
        live_linger(outcome.lingering);
        return 0;
    }
    return end_like(&outcome);
}
