#include "analysis/top/display.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "stctrace/library.h"

// clang-format off
#define CURSES_FUNCTIONS(X) \
    X(newterm) X(endwin) X(delscreen) X(newwin) X(cbreak) X(noecho) X(curs_set) X(keypad) \
    X(nodelay) X(set_escdelay) X(wgetch) X(werase) X(wattrset) X(mvwaddnstr) X(mvwhline) \
    X(wrefresh) X(resizeterm) X(wresize) X(clearok) X(use_legacy_coding)
// clang-format on

static struct {
    CURSES_FUNCTIONS(LIBRARY_MEMBER)
} curses;

enum { ESCAPE = 27, DELETE = 127, CONTROL_L = 12, ESCAPE_MILLISECONDS = 25, LONGEST_FILTER = 200 };

/* By rate_order. Each begins with its key. */
static const char *const orders[] = {"bytes", "read", "written", "calls", "latency", "name"};

struct display {
    FILE *output, *input;
    SCREEN *screen;
    WINDOW *window;
    locale_t locale;
    struct termios original;
    struct winsize size;
    struct view view;
    struct buffer filter, lines;
    bool typing, paused, quit, hung_up;
};

bool display_is_possible(void)
{
    const char *type = getenv("TERM");
    return type && *type && strcmp(type, "dumb") != 0 && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
           library_load("libncursesw.so.6", CURSES_FUNCTIONS(LIBRARY_NAME), &curses);
}

/* The tracer does not stop with the job, and would go on drawing over the shell. */
static void disable_suspension(int terminal)
{
    struct termios modes;
    if (tcgetattr(terminal, &modes) != 0)
        return;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(terminal, TCSANOW, &modes);
}

struct display *display_open(int terminal, const char *title)
{
    struct display *display = allocate(1, sizeof *display);
    display->view = (struct view){.title = title, .section = ALL_SECTIONS};
    display->output = fdopen(fcntl(terminal, F_DUPFD_CLOEXEC, 0), "w");
    display->input = fopen("/dev/tty", "re");
    display->locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (display->locale)
        uselocale(display->locale);
    if (display->output && display->input && tcgetattr(terminal, &display->original) == 0)
        display->screen = curses.newterm(NULL, display->output, display->input);
    if (!display->screen) {
        display_close(display);
        return NULL;
    }
    display->window = must_exist(curses.newwin(0, 0, 0, 0));
    curses.use_legacy_coding(0); /* ncurses goes by the process's locale, not the thread's. */
    curses.cbreak();
    curses.noecho();
    curses.curs_set(0);
    curses.keypad(display->window, true);
    curses.nodelay(display->window, true);
    curses.set_escdelay(ESCAPE_MILLISECONDS);
    disable_suspension(terminal);
    display_poll(display);
    return display;
}

void display_close(struct display *display)
{
    if (display->screen) {
        curses.endwin();
        curses.delscreen(display->screen);
        tcsetattr(fileno(display->output), TCSANOW, &display->original);
    }
    if (display->output)
        fclose(display->output);
    if (display->input)
        fclose(display->input);
    uselocale(LC_GLOBAL_LOCALE);
    if (display->locale)
        freelocale(display->locale);
    buffer_free(&display->filter);
    buffer_free(&display->lines);
    free(display);
}

int display_keyboard(const struct display *display)
{
    return display->hung_up ? -1 : fileno(display->input);
}

static void edit_filter(struct display *display, int key)
{
    struct buffer *filter = &display->filter;
    if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (filter->size && (filter->bytes[--filter->size] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key <= UINT8_MAX && filter->size < LONGEST_FILTER) {
        buffer_add_byte(filter, (char)key);
    }
    display->typing = key != '\n' && key != '\r' && key != KEY_ENTER;
}

static void obey(struct display *display, int key)
{
    if (key == ESCAPE) {
        display->filter.size = 0;
        display->typing = false;
    } else if (display->typing) {
        edit_filter(display, key);
    } else if (key == '/') {
        display->filter.size = 0;
        display->typing = true;
    } else if (key == '\t') {
        display->view.section = (display->view.section + 1) % (ALL_SECTIONS + 1);
    } else if (key == ' ' || key == 'p') {
        display->paused = !display->paused;
    } else if (key == 'q') {
        display->quit = true;
    } else if (key == CONTROL_L) {
        curses.clearok(display->window, true);
    } else {
        for (size_t order = 0; order < COUNT_OF(orders); order++)
            if (key == orders[order][0])
                display->view.order = (enum rate_order)order;
    }
}

/* SIGWINCH is the tracer's to take, so the size is asked for instead. */
static bool follow_size(struct display *display)
{
    struct winsize size = {0};
    if (ioctl(fileno(display->output), TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    if (size.ws_row == display->size.ws_row && size.ws_col == display->size.ws_col)
        return false;
    display->size = size;
    curses.resizeterm(size.ws_row, size.ws_col);
    curses.wresize(display->window, size.ws_row, size.ws_col);
    return true;
}

bool display_poll(struct display *display)
{
    struct pollfd keyboard = {display_keyboard(display), POLLIN, 0};
    display->hung_up |= poll(&keyboard, 1, 0) > 0 && keyboard.revents & (POLLHUP | POLLERR);
    if (display->hung_up)
        return false;
    bool changed = follow_size(display);
    for (int key; (key = curses.wgetch(display->window)) != ERR; changed = true)
        obey(display, key);
    return changed;
}

bool display_is_paused(const struct display *display)
{
    return display->paused;
}

bool display_was_quit(const struct display *display)
{
    return display->quit;
}

/* Whatever wraps round is wiped by the row that follows. */
static void put_row(struct display *display, int row, attr_t style, const char *text)
{
    curses.wattrset(display->window, (int)style);
    curses.mvwhline(display->window, row, 0, ' ' | style, display->size.ws_col);
    curses.mvwaddnstr(display->window, row, 0, text, -1);
}

static void put_fitted(struct display *display, int row, attr_t style, const char *text)
{
    struct buffer fitted = {0};
    text_fit(&fitted, text, MAX(display->size.ws_col, 8U));
    put_row(display, row, style, buffer_string(&fitted));
    buffer_free(&fitted);
}

static const char *describe_keys(struct display *display, struct buffer *out)
{
    out->size = 0;
    if (display->typing) {
        buffer_format(out, "Only rows with: %s_", display->view.filter);
        return out->bytes;
    }
    if (display->quit)
        buffer_add_string(out, "ENDING  ");
    if (display->paused)
        buffer_add_string(out, "PAUSED  ");
    if (display->filter.size)
        buffer_format(out, "only \"%s\" (Esc)  ", display->view.filter);
    buffer_format(out, "by %s (sort: b r w c l n)  / filter  Tab view  p pause  q quit",
                  orders[display->view.order]);
    return out->bytes;
}

void display_draw(struct display *display, const struct period *period, int64_t elapsed,
                  const char *last_output)
{
    struct buffer *lines = &display->lines;
    int bottom = display->size.ws_row - 1, height = MAX(bottom - (*last_output != '\0'), 0),
        row = 0;
    display->view.filter = buffer_string(&display->filter);
    display->view.width = display->size.ws_col;
    display->view.height = (size_t)height;
    lines->size = 0;
    layout_period(period, &display->view, elapsed, lines);
    curses.werase(display->window);
    for (char *rest = buffer_string(lines), *line; *(line = strsep(&rest, "\n")) && row < height;)
        put_row(display, row++,
                *line == LINE_TITLE     ? A_BOLD
                : *line == LINE_HEADING ? A_REVERSE
                                        : A_NORMAL,
                line + 1);
    while (row < height)
        put_row(display, row++, A_NORMAL, "");
    if (*last_output) {
        lines->size = 0;
        buffer_format(lines, "output: %s", last_output);
        put_fitted(display, row, A_DIM, lines->bytes);
    }
    put_fitted(display, bottom, A_REVERSE, describe_keys(display, lines));
    curses.wrefresh(display->window);
}
