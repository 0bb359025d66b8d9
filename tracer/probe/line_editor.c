#include "tracer/probe/line_editor.h"

#include <fcntl.h>
#include <histedit.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "stctrace/library.h"
#include "stctrace/memory.h"

// clang-format off
#define FUNCTIONS(X) \
    X(el_end) X(el_get) X(el_gets) X(el_init) X(el_line) X(el_push) X(el_resize) X(el_set) \
    X(el_source) X(history) X(history_end) X(history_init)
// clang-format on

static struct {
    FUNCTIONS(LIBRARY_MEMBER)
} libedit;

enum { HISTORY_SIZE = 1000, RECHECK_MILLISECONDS = 100, TRACER_END = 0, EDITOR_END = 1 };

struct line_editor {
    int ends[2]; /* Lines go one way, and a byte for each prompt the other. */
    FILE *input, *output;
    const char *const *words;
    EditLine *line;
    History *history;
    struct termios editing_modes;
    bool editing;
    pthread_t thread;
};

static struct line_editor *editor_of(EditLine *line)
{
    void *editor;
    libedit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *prompt(EditLine *line)
{
    static char text[] = "(stctrace) ";
    (void)line;
    return text;
}

/* After Ctrl-Z the terminal is the shell's, but the tracer runs on. False if it hangs up. */
static bool await_foreground(const struct line_editor *editor)
{
    struct pollfd probes = {editor->ends[EDITOR_END], POLLIN, 0};
    for (pid_t owner; (owner = tcgetpgrp(fileno(editor->input))) > 0 && owner != getpgrp();)
        if (poll(&probes, 1, RECHECK_MILLISECONDS) > 0)
            return false;
    return true;
}

/* A shell that has had the terminal gives it back with modes of its own. */
static void keep_modes(struct line_editor *editor)
{
    struct termios present;
    if (tcgetattr(fileno(editor->input), &present) != 0)
        return;
    if (!editor->editing) {
        editor->editing_modes = present;
    } else if (present.c_lflag != editor->editing_modes.c_lflag) {
        tcsetattr(fileno(editor->input), TCSANOW, &editor->editing_modes);
        libedit.el_set(editor->line, EL_REFRESH);
    }
    editor->editing = true;
}

/* Types the rest of a command's name, and returns the first key. EL_ADDFN would leak. */
static wchar_t complete(const struct line_editor *editor)
{
    const LineInfo *typed = libedit.el_line(editor->line);
    size_t length = (size_t)(typed->cursor - typed->buffer), matches = 0;
    char rest[32];
    for (const char *const *word = editor->words; *word; word++)
        if (strncmp(*word, typed->buffer, length) == 0 && matches++ == 0)
            snprintf(rest, sizeof rest, "%s ", *word + length);
    if (matches != 1)
        return L'\a';
    if (rest[1])
        libedit.el_push(editor->line, rest + 1);
    return (unsigned char)rest[0];
}

/* As libedit's own, but it gives up when the tracer hangs up. Commands are ASCII. */
static int read_character(EditLine *line, wchar_t *character)
{
    struct line_editor *editor = editor_of(line);
    struct pollfd sources[] = {{fileno(editor->input), POLLIN, 0},
                               {editor->ends[EDITOR_END], POLLIN, 0}};
    while (await_foreground(editor)) {
        unsigned char byte;
        keep_modes(editor);
        if (poll(sources, COUNT_OF(sources), RECHECK_MILLISECONDS) <= 0)
            continue;
        if (sources[1].revents)
            break;
        if (read(sources[0].fd, &byte, 1) == 1) {
            *character = byte == '\t' ? complete(editor) : byte;
            return 1;
        }
        pid_t owner = tcgetpgrp(sources[0].fd);
        if (owner <= 0 || owner == getpgrp())
            break;
    }
    return 0;
}

static void *serve(void *argument)
{
    struct line_editor *editor = argument;
    int socket = editor->ends[EDITOR_END], length;
    HistEvent ignored;
    for (char byte; read(socket, &byte, 1) == 1 && await_foreground(editor);) {
        editor->editing = false;
        libedit.el_resize(editor->line);
        const char *text = libedit.el_gets(editor->line, &length);
        if (!text || length <= 0 || text[length - 1] != '\n') {
            fputc('\n', editor->output);
            break;
        }
        if (text[strspn(text, " \t\n")])
            libedit.history(editor->history, &ignored, H_ENTER, text);
        fflush(editor->output);
        send(socket, text, (size_t)length, MSG_NOSIGNAL);
    }
    fflush(editor->output);
    shutdown(socket, SHUT_WR);
    return NULL;
}

static FILE *open_copy(int fd, const char *mode)
{
    return must_exist(fdopen(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode));
}

static void configure(struct line_editor *editor)
{
    HistEvent ignored;
    editor->history = must_exist(libedit.history_init());
    libedit.history(editor->history, &ignored, H_SETSIZE, HISTORY_SIZE);
    libedit.history(editor->history, &ignored, H_SETUNIQUE, 1);

    EditLine *line = editor->line =
        must_exist(libedit.el_init("stctrace", editor->input, editor->output, stderr));
    libedit.el_set(line, EL_CLIENTDATA, editor);
    libedit.el_set(line, EL_EDITOR, "emacs");
    libedit.el_set(line, EL_PROMPT, prompt);
    libedit.el_set(line, EL_HIST, libedit.history, editor->history);
    libedit.el_set(line, EL_GETCFN, read_character);
    libedit.el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    libedit.el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    libedit.el_set(line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    libedit.el_source(line, NULL);
}

static void release(struct line_editor *editor)
{
    libedit.el_end(editor->line);
    libedit.history_end(editor->history);
    fclose(editor->input);
    fclose(editor->output);
    close(editor->ends[TRACER_END]);
    close(editor->ends[EDITOR_END]);
    free(editor);
}

struct line_editor *line_editor_start(int input, int output, const char *const *words,
                                      struct failure *failure)
{
    /* Debian gives it another number than its makers do. */
    if (!library_load("libedit.so.2", FUNCTIONS(LIBRARY_NAME), &libedit) &&
        !library_load("libedit.so.0", FUNCTIONS(LIBRARY_NAME), &libedit)) {
        failure_set(failure, "--console on a terminal needs the library libedit; install libedit2");
        return NULL;
    }
    struct line_editor *editor = allocate(1, sizeof *editor);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, editor->ends) != 0) {
        failure_set(failure, "cannot make a socket pair: %m");
        free(editor);
        return NULL;
    }
    editor->input = open_copy(input, "r");
    editor->output = open_copy(output, "w");
    editor->words = words;
    configure(editor);
    int error = pthread_create(&editor->thread, NULL, serve, editor);
    if (!error)
        return editor;
    failure_set(failure, "cannot start a thread: %s", strerror(error));
    release(editor);
    return NULL;
}

int line_editor_lines(const struct line_editor *editor)
{
    return editor->ends[TRACER_END];
}

void line_editor_prompt(struct line_editor *editor)
{
    send(editor->ends[TRACER_END], "", 1, MSG_NOSIGNAL);
}

void line_editor_stop(struct line_editor *editor)
{
    shutdown(editor->ends[TRACER_END], SHUT_RDWR);
    pthread_join(editor->thread, NULL);
    release(editor);
}
