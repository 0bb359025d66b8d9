#include "tracer/probe/spec.h"

#include <ctype.h>
#include <errno.h>

#include "tracer/arch/displaced.h"
#include "tracer/probe/nearest.h"

#define BLANKS " \t\r\n"

static bool begins_captures(const char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strcspn(text, BLANKS);
    return size == 0 ||
           (size == 3 && (!strncasecmp(text, "PID", 3) || !strncasecmp(text, "REG", 3))) ||
           (size == 5 && !strncasecmp(text, "STACK", 5));
}

/* An operator's name has blanks and brackets of its own: "operator new[]", "operator<". */
static size_t length_of_operator(const char *text)
{
    size_t length = 0;
    while (text[length] && !(strchr(BLANKS, text[length]) && begins_captures(text + length)))
        length++;
    return length;
}

/* A C++ name may have blanks inside its brackets, and "const" after them. */
static size_t length_of_place(const char *text)
{
    const char *word = strstr(text, "operator");
    if (word && (word == text || word[-1] == ':') && word[8] != '_' &&
        !isalnum((unsigned char)word[8]))
        return length_of_operator(text);
    int depth = 0;
    for (size_t i = 0;; i++) {
        if (depth <= 0 && strchr(BLANKS, text[i]) && strncmp(text + i, " const", 6) != 0)
            return i;
        if (!text[i])
            return strcspn(text, BLANKS);
        depth += (text[i] == '(' || text[i] == '<') - (text[i] == ')' || text[i] == '>');
    }
}

static bool cut_return(char *place, struct probe_spec *spec, struct failure *failure)
{
    char *suffix = strrchr(place, '%');
    if (!suffix || !isalpha((unsigned char)suffix[1]))
        return true;
    if (strcmp(suffix, "%return") != 0)
        return FAIL(failure, "probe %s: only %%return can follow a name", spec->label);
    *suffix = '\0';
    spec->is_return = true;
    return true;
}

static bool cut_offset(char *name, struct probe_spec *spec, struct failure *failure)
{
    char *plus = strrchr(name, '+'), *end;
    if (!plus || (strstr(name, "operator") && !isdigit((unsigned char)plus[1])))
        return true;
    errno = 0;
    spec->offset = strtoull(plus + 1, &end, strncasecmp(plus + 1, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)plus[1]) || *end || errno)
        return FAIL(failure, "probe %s: an offset is a number, such as +18 or +0x12", spec->label);
    if (spec->is_return)
        return FAIL(failure, "probe %s: give an offset or %%return, not both", spec->label);
    *plus = '\0';
    return true;
}

/* Not one of the two in a C++ name. */
static char *find_lone_colon(char *place)
{
    for (char *colon = place; (colon = strchr(colon, ':')); colon += strspn(colon, ":"))
        if (colon[1] != ':')
            return colon;
    return NULL;
}

static bool read_call(const char *name, struct probe_spec *spec, struct failure *failure)
{
    spec->call = syscall_by_name(name, strlen(name));
    if (spec->call != CALL_UNKNOWN)
        return true;
    struct nearest nearest = {.wanted = name};
    for (enum call_id call = CALL_UNKNOWN + 1; call < CALL_COUNT; call++)
        nearest_offer(&nearest, syscall_row(call)->name, false);
    struct buffer names = {0};
    nearest_finish(&nearest, &names);
    failure_set(failure, "probe %s: there is no such system call; nearest: %s", spec->label,
                buffer_string(&names));
    buffer_free(&names);
    return false;
}

static bool read_place(char *place, struct probe_spec *spec, struct failure *failure)
{
    if (!cut_return(place, spec, failure))
        return false;
    char *colon = find_lone_colon(place), *name = colon ? colon + 1 : place;
    if (colon) {
        *colon = '\0';
        if (strcmp(place, "syscall") == 0)
            return read_call(name, spec, failure);
        if (strcmp(place, "kernel") == 0) {
            spec->tracepoint = copy_string(name);
            return !spec->is_return ||
                   FAIL(failure, "probe %s: a tracepoint has no %%return", spec->label);
        }
        spec->library = strchr(place, '/') ? realpath(place, NULL) : NULL;
        spec->library = spec->library ? spec->library : copy_string(place);
    }
    if (!cut_offset(name, spec, failure))
        return false;
    char *at = strchr(name, '@');
    if (at) {
        spec->version = copy_string(at + strspn(at, "@"));
        *at = '\0';
    }
    spec->symbol = copy_string(name);
    if (!*name || !*place || isdigit((unsigned char)*name))
        return FAIL(failure,
                    "probe '%s': the place is SYMBOL, SYMBOL+OFFSET, LIBRARY:SYMBOL, "
                    "SYMBOL%%return, syscall:NAME or kernel:TRACEPOINT",
                    spec->label);
    return true;
}

static bool add_register(const char *name, struct probe_spec *spec, struct failure *failure)
{
    if (spec->tracepoint)
        return FAIL(failure,
                    "probe %s: a tracepoint has no registers; its arguments are always shown",
                    spec->label);
    if (!name)
        return FAIL(failure, "probe %s: REG needs a register: " REGISTER_NAMES, spec->label);
    const struct register_name *found = register_by_name(name + strspn(name, "%$"));
    if (!found)
        return FAIL(failure, "probe %s: there is no register %s; there are " REGISTER_NAMES,
                    spec->label, name);
    if (spec->register_count == MAX_CAPTURED_REGISTERS)
        return FAIL(failure, "probe %s: at most %d registers can be captured", spec->label,
                    MAX_CAPTURED_REGISTERS);
    spec->registers[spec->register_count++] = found;
    return true;
}

static bool read_captures(char *words, struct probe_spec *spec, struct failure *failure)
{
    char *rest;
    for (char *word = strtok_r(words, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        if (strcasecmp(word, "PID") == 0)
            spec->pid = true;
        else if (strcasecmp(word, "STACK") == 0)
            spec->stack = true;
        else if (strcasecmp(word, "REG") != 0)
            return FAIL(failure, "probe %s: expected PID, REG name or STACK; got '%s'", spec->label,
                        word);
        else if (!add_register(strtok_r(NULL, BLANKS, &rest), spec, failure))
            return false;
    }
    return true;
}

bool spec_parse(const char *text, struct probe_spec *spec, struct failure *failure)
{
    text += strspn(text, BLANKS);
    size_t length = length_of_place(text);
    *spec = (struct probe_spec){.label = must_exist(strndup(text, length))};
    char *place = copy_string(spec->label), *words = copy_string(text + length);
    bool parsed = read_place(place, spec, failure) && read_captures(words, spec, failure);
    free(place);
    free(words);
    if (!parsed)
        spec_free(spec);
    return parsed;
}

void spec_free(struct probe_spec *spec)
{
    free(spec->label);
    free(spec->library);
    free(spec->symbol);
    free(spec->version);
    free(spec->tracepoint);
    *spec = (struct probe_spec){0};
}

void spec_describe(const struct probe_spec *spec, struct buffer *out)
{
    buffer_format(out, "%s%s", spec->label, spec->pid ? " PID" : "");
    for (size_t i = 0; i < spec->register_count; i++)
        buffer_format(out, " REG %s", spec->registers[i]->name);
    buffer_add_string(out, spec->stack ? " STACK" : "");
}
