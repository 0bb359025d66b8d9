#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "stctrace/text.h"
#include "stctrace/version.h"
#include "tracer/cli/compare.h"
#include "tracer/cli/front.h"
#include "tracer/cli/outputs.h"

static bool replay(const struct options *options, struct consumer *outputs, struct failure *failure)
{
    signal(SIGXFSZ, SIG_IGN);
    bool replayed = replay_run(&options->replay, outputs, failure);
    return outputs->finish(outputs, failure) && replayed;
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

static bool run(struct options *options, struct live_outcome *outcome, struct failure *failure)
{
    if (options->help || options->version || options->description_form) {
        if (options->help || options->description_form)
            options_describe(stdout, options->help ? "help" : options->description_form);
        else
            puts("stctrace " STCTRACE_VERSION);
        return fflush(stdout) == 0 || FAIL(failure, "cannot write to standard output: %m");
    }
    reserve_standard_descriptors();
    if (!limits_prepare(options, failure))
        return false;
    if (options->comparing)
        return compare_runs(options, outcome, failure);
    struct live_options *live = &options->live;
    bool is_caller = false;
    if (live->daemon ? !front_daemonize(live, &is_caller, failure)
                     : (live->command || live->attach_filter) && !front_split(live, failure))
        return false;
    if (is_caller) {
        outcome->exit_status = live_become_command(live, failure);
        return false;
    }
    struct consumer *outputs = outputs_open(options, failure);
    if (!outputs)
        return false;
    if (options->replaying)
        return replay(options, outputs, failure) && limits_apply(options, outcome, failure);
    bool traced = live_run(live, outputs, outcome, failure);
    waits_forget(&options->earlier_waits);
    /* It ended because the user said so, which is no failure. */
    if (options->quit_from_top && outcome->fatal_signal == SIGTERM)
        outcome->fatal_signal = 0;
    return traced && limits_apply(options, outcome, failure);
}

int main(int argc, char **argv)
{
    static struct options options;
    struct live_outcome outcome = {0};
    struct failure failure = {0};
    if (!options_parse(&options, argc, argv, &failure) || !run(&options, &outcome, &failure)) {
        if (failed(&failure))
            print_line(stderr, options.called_strace ? "strace: " : "stctrace: ", failure.message);
        outcome.exit_status =
            outcome.exit_status && !options.called_strace ? outcome.exit_status : 1;
        outcome.fatal_signal = 0;
    }
    if (outcome.lingering) {
        front_release(&options.live.front, &outcome);
        live_linger(outcome.lingering);
        return 0;
    }
    return end_like(&outcome);
}
