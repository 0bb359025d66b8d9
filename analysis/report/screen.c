#include "analysis/report/screen.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MIN_WIDTH = 60 };

struct screen screen_for(const struct results *results, FILE *stream)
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

void screen_show(struct screen *screen, FILE *stream)
{
    fputs(buffer_string(&screen->out), stream);
    fflush(stream);
    buffer_free(&screen->out);
    buffer_free(&screen->text);
}

void screen_end_line(struct screen *screen, size_t used, const char *text, size_t limit)
{
    text_fit(&screen->out, text, MIN(screen->width - used, limit));
    buffer_format(&screen->out, "%s\n", screen->plain);
}

void screen_paragraph(struct screen *screen, const char *style, const char *indent)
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
