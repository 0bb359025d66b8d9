/* The table of options as --help, the man page and the shells' completions show it. */
#include "tracer/cli/options.h"

enum { HELP_COLUMN = 28 };

struct described_option {
    const struct option_spec *spec;
    char value[64];    /* Its name alone; "" if it takes none. */
    const char *words; /* That it can be, or NULL. */
    const char *kind;  /* What else a shell can offer for it. */
    bool optional;
};

/* A backslash goes before each special character. Lines are joined. */
static void put_escaped(FILE *stream, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'' && strchr(special, '\''))
            fputs("'\\'", stream);
        else if (strchr(special, *text))
            fputc('\\', stream);
        fputc(*text == '\n' ? ' ' : *text, stream);
    }
}

static void describe_for_help(FILE *stream, const struct described_option *option)
{
    const struct option_spec *spec = option->spec;
    int width = fprintf(stream, "  ");
    if (spec->letter)
        width += fprintf(stream, "-%c%s", spec->letter, spec->name ? ", " : "");
    if (spec->name)
        width += fprintf(stream, "--%s", spec->name);
    if (spec->value)
        width += fprintf(stream, option->optional ? "[=%s]" : " %s", option->value);
    if (width >= HELP_COLUMN)
        width = fprintf(stream, "\n") - 1;
    for (const char *line = spec->help, *end; line; line = *end ? end + 1 : NULL, width = 0) {
        end = strchrnul(line, '\n');
        fprintf(stream, "%*s%.*s\n", HELP_COLUMN - width, "", (int)(end - line), line);
    }
}

static void describe_for_man(FILE *stream, const struct described_option *option)
{
    const struct option_spec *spec = option->spec;
    fputs(".TP\n", stream);
    if (spec->letter)
        fprintf(stream, "\\fB\\-%c\\fR%s", spec->letter, spec->name ? ", " : "");
    fputs(spec->name ? "\\fB\\-\\-" : "", stream);
    put_escaped(stream, spec->name ? spec->name : "", "-");
    fputs("\\fR", stream);
    if (spec->value)
        fprintf(stream, option->optional ? "[=\\fI%s\\fR]" : " \\fI%s\\fR", option->value);
    fputs("\n\\&", stream);
    put_escaped(stream, spec->help, "-\\");
    fputc('\n', stream);
}

static void describe_for_bash(FILE *stream, const struct described_option *option)
{
    const struct option_spec *spec = option->spec;
    const char *kind = !spec->value || option->optional ? "flag"
                       : option->words                  ? "words "
                                                        : option->kind;
    const char *words = option->words ? option->words : "";
    if (spec->letter)
        fprintf(stream, "        [-%c]='%s%s'\n", spec->letter, kind, words);
    if (spec->name)
        fprintf(stream, "        [--%s]='%s%s'\n", spec->name, kind, words);
}

static void end_for_zsh(FILE *stream, const struct described_option *option, const char *joint)
{
    fprintf(stream, "%s[", joint);
    put_escaped(stream, option->spec->help, "[]:'");
    fputs(!*joint ? "]" : option->optional ? "]::" : "]:", stream);
    put_escaped(stream, *joint ? option->value : "", "'");
    fputs(*joint ? ":" : "", stream);
    bool several = strstr(option->value, "LIST") || strstr(option->value, "SET");
    if (*joint && option->words)
        fprintf(stream, several ? "_sequence compadd - %s" : "(%s)", option->words);
    else if (*joint && strcmp(option->kind, "directory") == 0)
        fputs("_files -/", stream);
    else if (*joint)
        fprintf(stream, strcmp(option->kind, "text") == 0 ? " " : "_%ss", option->kind);
    fputs("'\n", stream);
}

static void describe_for_zsh(FILE *stream, const struct described_option *option)
{
    const struct option_spec *spec = option->spec;
    if (spec->letter && fprintf(stream, "    '*-%c", spec->letter))
        end_for_zsh(stream, option, spec->value && !option->optional ? "+" : "");
    if (spec->name && fprintf(stream, "    '*--%s", spec->name))
        end_for_zsh(stream, option, option->optional ? "=-" : spec->value ? "=" : "");
}

static struct described_option describe(const struct option_spec *spec)
{
    static const char *const kinds[][2] = {
        {"FILE", "file"}, {"PATH", "file"}, {"DIR", "directory"}, {"PID", "pid"}, {"USER", "user"}};
    const char *value = spec->value ? spec->value : "", *colon = strchrnul(value, ':');
    struct described_option option = {spec, .words = *colon ? colon + 1 : NULL, .kind = "text",
                                      .optional = *value == '['};
    snprintf(option.value, sizeof option.value, "%.*s", (int)(colon - value) - 2 * option.optional,
             value + option.optional);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(value, kinds[i][0], strlen(kinds[i][0])) == 0)
            option.kind = kinds[i][1];
    return option;
}

void options_describe(FILE *stream, const char *form)
{
    bool man = strcmp(form, "man") == 0, help = strcmp(form, "help") == 0;
    void (*write)(FILE *, const struct described_option *) = help  ? describe_for_help
                                                             : man ? describe_for_man
                                                             : strcmp(form, "zsh") == 0
                                                                 ? describe_for_zsh
                                                                 : describe_for_bash;
    if (help)
        fputs(
            "Usage: stctrace [options] [--] COMMAND [ARG...]   start and trace\n"
            "       stctrace [options] -p PID[,PID...]         attach; Ctrl-C detaches and "
            "reports\n"
            "       stctrace [options] --replay FILE...        read strace logs or recordings\n"
            "       stctrace [options] --compare OLD NEW       say what changed between two runs\n"
            "\n"
            "Shows what I/O a program does and what it costs. With no output asked for, it prints\n"
            "a summary and writes a report folder.\n",
            stream);
    for (const struct option_group *const *group = option_groups; *group; group++) {
        if (man || help)
            fprintf(stream, man ? ".SS %s\n" : "\n%s:\n", (*group)->heading);
        for (size_t i = 0; i < (*group)->count; i++) {
            struct described_option option = describe(&(*group)->specs[i]);
            if (option.spec->help)
                write(stream, &option);
        }
    }
}
