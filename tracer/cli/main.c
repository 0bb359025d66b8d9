#include <signal.h>
#include <sys/resource.h>

#include "stctrace/version.h"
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

/* Ends the way the program did, but leaves no core file to overwrite the program's. */
static void die_of(int signal_number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
}

static bool replay(const struct options *options, struct sink *sink, struct failure *failure)
{
    signal(SIGXFSZ, SIG_IGN);
    bool replayed = replay_run(&options->replay, sink, failure);
    return sink->finish(sink, failure) && replayed;
}

static bool run(int argc, char **argv, struct live_outcome *outcome, struct failure *failure)
{
    static struct options options;
    static struct outputs outputs;
    if (!options_parse(&options, argc, argv, failure))
        return false;
    if (options.help || options.version) {
        if (options.help)
            options_print_help(stdout);
        else
            puts("stctrace " STCTRACE_VERSION);
        return fflush(stdout) == 0 || FAIL(failure, "cannot write to standard output: %m");
    }
    if (!outputs_open(&outputs, &options, argv[0], failure))
        return false;
    if (options.replaying)
        return replay(&options, &outputs.sink, failure);
    return live_run(&options.live, &outputs.sink, outcome, failure);
}

int main(int argc, char **argv)
{
    struct live_outcome outcome = {0};
    struct failure failure = {0};
    if (!run(argc, argv, &outcome, &failure)) {
        print_failure(&failure);
        return outcome.exit_status == 126 || outcome.exit_status == 127 ? outcome.exit_status : 1;
    }
    if (outcome.fatal_signal) {
        die_of(outcome.fatal_signal);
        return 128 + outcome.fatal_signal;
    }
    return outcome.exit_status;
}
