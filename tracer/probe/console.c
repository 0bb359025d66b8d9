#include "tracer/probe/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/text.h"
#include "tracer/probe/commands.h"
#include "tracer/probe/line_editor.h"
#include "tracer/probe/state.h"

enum { LONGEST_LINE = 1 << 16, FIRST_INPUT_MILLISECONDS = 100 };

struct console {
    struct session session;
    int input;
    struct line_editor *editor; /* NULL unless the input is a terminal. */
    bool started, prompted, input_ended;
    struct buffer pending;
};

void console_complain(const char *format, ...)
{
    char message[2 * sizeof(struct failure)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_line(stderr, "stctrace: ", message);
}

struct console *console_open(struct probes *probes, struct failure *failure)
{
    int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    FILE *stream = output < 0 ? NULL : fdopen(output, "w");
    if (input < 0 || !stream || null < 0 || dup2(null, STDIN_FILENO) < 0) {
        failure_set(failure, "cannot open the console: %m");
        return NULL;
    }
    close(null);
    struct console *console = allocate(1, sizeof *console);
    console->session = (struct session){.probes = probes, .output = stream};
    console->input = input;
    return console;
}

static int source_of(const struct console *console)
{
    return console->editor ? line_editor_lines(console->editor) : console->input;
}

static bool is_readable(int fd, int milliseconds)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, milliseconds) > 0;
}

/* Returns whether anything came. */
static bool read_more(struct console *console)
{
    enum { CHUNK = 4096 };
    struct buffer *pending = &console->pending;
    if (console->input_ended || !is_readable(source_of(console), 0))
        return false;
    ssize_t size = read(source_of(console), buffer_room(pending, CHUNK), CHUNK);
    if (size < 0 && errno == EAGAIN)
        return false;
    pending->size += size > 0 ? (size_t)size : 0;
    if (pending->size > LONGEST_LINE) {
        console_complain("the console's input has a line of over %d bytes, and is read no further",
                         LONGEST_LINE);
        pending->size = 0;
    }
    console->input_ended = size <= 0 || !pending->size;
    if (console->input_ended)
        buffer_add_byte(pending, '\n');
    return true;
}

static bool run_next_line(struct console *console)
{
    struct buffer *pending = &console->pending;
    char *end;
    while (!(end = memchr(buffer_string(pending), '\n', pending->size)))
        if (!read_more(console))
            return false;
    *end++ = '\0';
    commands_run(&console->session, pending->bytes);
    pending->size -= (size_t)(end - pending->bytes);
    memmove(pending->bytes, end, pending->size);
    console->prompted = false;
    return true;
}

static bool is_listening(const struct session *session)
{
    return !session->over && session->pause_until <= tracees_now(session->probes->tracees);
}

int64_t console_poll(struct console *console)
{
    enum { LINES_AT_A_TIME = 1000 };
    struct session *session = &console->session;
    struct probes *probes = session->probes;
    int lines = 0;
    while (console->started && is_listening(session) && run_next_line(console))
        if (++lines == LINES_AT_A_TIME)
            return tracees_now(probes->tracees);
    bool listening = console->started && is_listening(session);

    /* At the end of a script, a command that stctrace started runs on to its own end. */
    if (listening && console->input_ended && (console->editor || !probes->tracees->launched))
        commands_quit(session);
    listening &= !console->input_ended;
    if (listening && console->editor && !console->prompted) {
        line_editor_prompt(console->editor);
        console->prompted = true;
    }
    probes->requests.console_input = listening ? source_of(console) : 0;
    if (session->leave_at && tracees_now(probes->tracees) >= session->leave_at)
        probes->requests.leave = true;
    if (session->over)
        return tracees_now(probes->tracees) + MILLISECOND;
    return listening || is_listening(session) ? INT64_MAX : session->pause_until;
}

void console_start(struct console *console)
{
    struct failure failure = {0};
    int output = fileno(console->session.output);
    if (isatty(console->input)) {
        console->editor = line_editor_start(console->input, isatty(output) ? output : STDERR_FILENO,
                                            command_names, &failure);
        if (!console->editor)
            console_complain("no line editing: %s", failure.message);
    } else {
        is_readable(console->input, FIRST_INPUT_MILLISECONDS);
    }
    console->started = true;
    console_poll(console);
}

void console_close(struct console *console)
{
    struct session *session = &console->session;
    struct probes *probes = session->probes;
    if (console->editor)
        line_editor_stop(console->editor);
    else /* The rest of a script that was waiting for the end. */
        while (console->started && session->pause_until && !session->over && run_next_line(console))
            continue;
    /* It ended because the user said so, which is no failure. */
    if (session->leave_at && WIFSIGNALED(probes->tracees->root_status) &&
        WTERMSIG(probes->tracees->root_status) == SIGTERM)
        probes->tracees->root_status = 0;
    probes->options->outputs.show_hits(probes->options->outputs.hits, session->output);
    probes->requests.console_input = 0;
    fclose(session->output);
    close(console->input);
    buffer_free(&console->pending);
    free(console);
}
