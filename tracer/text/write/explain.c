/* Fills a phrase with the call's own files and numbers. */
#include "tracer/text/write/explain.h"

#include <fcntl.h>

#include "stctrace/clock.h"
#include "tracer/text/write/call.h"

enum { SLOW_CALL = 10 * MILLISECOND, WORDS_LIMIT = 64 };

struct explainer {
    struct buffer *out;
    const struct event *call;
    const struct effect *effect;
};

static void say(struct explainer *explainer, const char *text)
{
    buffer_add_string(explainer->out, text);
}

static void say_bytes(struct explainer *explainer, uint64_t count)
{
    text_unsigned(explainer->out, count);
    say(explainer, count == 1 ? " byte" : " bytes");
}

/* The call's own name for a descriptor overrules the model's. */
static bool find_facts(const struct explainer *explainer, int slot, struct descriptor_facts *facts)
{
    const struct event *call = explainer->call;
    if (slot < 0 || !(call->flags & KNOWN_ARGUMENT(slot)))
        return false;
    if (!effect_describe(explainer->effect, (int)call->args[slot], facts))
        *facts = (struct descriptor_facts){0};
    const char *name = event_string(call, ATTACH_NAME, slot);
    if (name)
        facts->name = name;
    return facts->name != NULL;
}

static void say_descriptor(struct explainer *explainer, int slot)
{
    static const char *const standard[] = {"standard input", "standard output", "standard error"};
    uint64_t fd = explainer->call->args[slot];
    struct descriptor_facts facts;
    if (find_facts(explainer, slot, &facts))
        text_name(explainer->out, "", facts.name);
    else if (fd < COUNT_OF(standard))
        say(explainer, standard[fd]);
    else if ((int)fd == AT_FDCWD)
        say(explainer, "the working directory");
    else
        buffer_format(explainer->out, "descriptor %d", (int)fd);
}

/* A relative path comes after its folder, when that is a descriptor in the argument before. */
static void say_path(struct explainer *explainer, int slot)
{
    const struct event *call = explainer->call;
    const char *path = event_string(call, ATTACH_STRING, slot);
    bool has_folder = slot > 0 && syscall_row(call->call)->arguments[slot - 1].kind == ARG_DIRFD;
    if (has_folder && (path ? !*path : !call->args[slot])) {
        say_descriptor(explainer, slot - 1);
        return;
    }
    struct descriptor_facts folder;
    if (path && *path != '/' && has_folder && (int)call->args[slot - 1] != AT_FDCWD &&
        find_facts(explainer, slot - 1, &folder)) {
        text_name(explainer->out, "", folder.name);
        say(explainer, strcmp(folder.name, "/") == 0 ? "" : "/");
    }
    text_name(explainer->out, "",
              !path   ? "a path that could not be read"
              : *path ? path
                      : "an empty path");
}

/* The argument as the listing shows it. */
static void say_value(struct explainer *explainer, int slot)
{
    struct printer printer = {0};
    printer_start(&printer, &text_writer, explainer->out);
    print_argument(&printer, explainer->call, &(struct decoding_style){.string_limit = WORDS_LIMIT},
                   slot);
}

static void say_argument(struct explainer *explainer, int slot)
{
    const struct argument *argument = &syscall_row(explainer->call->call)->arguments[slot];
    if (argument->kind == ARG_FD || argument->kind == ARG_DIRFD)
        say_descriptor(explainer, slot);
    else if (argument->kind == ARG_PATH || argument->role == ROLE_PATH)
        say_path(explainer, slot);
    else
        say_value(explainer, slot);
}

static void say_file(struct explainer *explainer, enum role path, enum role fd)
{
    int slot = event_slot(explainer->call, path);
    if (slot < 0)
        slot = event_slot(explainer->call, fd);
    if (slot >= 0)
        say_argument(explainer, slot);
}

/* Where the model put the access. A call that made none can only have asked for a place. */
static void say_offset(struct explainer *explainer, bool second)
{
    const struct event *call = explainer->call;
    const struct effect *effect = explainer->effect;
    const uint64_t *given =
        event_words(call, event_slot(call, second ? ROLE_OFFSET2_POINTER : ROLE_OFFSET_POINTER), 1);
    int64_t offset = given ? (int64_t)*given : event_value(call, ROLE_OFFSET, -1);
    if (effect->access_count > (size_t)second) {
        const struct access *access = &effect->accesses[second];
        offset = access_has_offset(access) ? (int64_t)access->offset : -1;
        if (access->appended && access->seekable)
            say(explainer, offset < 0 ? " at its end" : " at its end,");
    }
    if (offset >= 0)
        buffer_format(explainer->out, " at byte %jd", (intmax_t)offset);
}

static void say_result(struct explainer *explainer)
{
    const struct event *call = explainer->call;
    const uint64_t *position = event_words(call, event_slot(call, ROLE_RESULT_POINTER), 1);
    if (syscall_row(call->call)->result == RESULT_ADDRESS)
        text_hex(explainer->out, (uint64_t)call->result);
    else
        text_signed(explainer->out, position ? (int64_t)*position : call->result);
}

static void say_size(struct explainer *explainer)
{
    const struct file_identity *file =
        event_identity(explainer->call, event_slot(explainer->call, ROLE_STAT), 0);
    say_bytes(explainer, file ? file->size : 0);
}

/* Returns how many characters of `code` it used. */
static size_t say_placeholder(struct explainer *explainer, const char *code)
{
    const struct event *call = explainer->call;
    switch (code[0]) {
    case 'B':
        say_bytes(explainer, call->args[code[1] - '0']);
        return 2;
    case 'b':
        say_bytes(explainer, (uint64_t)call->result);
        break;
    case 'L':
        say_bytes(explainer, (uint64_t)event_value(call, ROLE_LENGTH, 0));
        break;
    case 'S':
        say_size(explainer);
        break;
    case 'r':
        say_result(explainer);
        break;
    case 'f':
        say_file(explainer, ROLE_PATH, ROLE_FD);
        break;
    case 'g':
        say_file(explainer, ROLE_PATH2, ROLE_FD2);
        break;
    case 'o':
    case 'O':
        say_offset(explainer, code[0] == 'O');
        break;
    case 'd':
        text_signed(explainer->out, event_value(call, ROLE_FD, -1));
        break;
    default:
        say_argument(explainer, code[0] - '0');
    }
    return 1;
}

static void say_filled(struct explainer *explainer, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "%");
        buffer_add(explainer->out, text, plain);
        text += plain;
        if (*text)
            text += 1 + say_placeholder(explainer, text + 1);
    }
}

/* "read" becomes "reads", "flush" "flushes" and "copy" "copies". */
static void say_conjugated(struct explainer *explainer, const char *action)
{
    size_t length = strcspn(action, " ");
    char last = action[length - 1];
    buffer_add(explainer->out, action, length - (last == 'y'));
    say(explainer, last == 'y' ? "ies" : last == 'h' || last == 's' ? "es" : "s");
    say_filled(explainer, action + length);
}

static void say_failure(struct explainer *explainer, const char *action)
{
    int error = (int)-explainer->call->result;
    const char *reason = reason_for_error(explainer->call), *words = errno_meaning(error);
    say(explainer, "tried to ");
    say_filled(explainer, action);
    say(explainer, ", but ");
    if (reason)
        say(explainer, reason);
    else if (words)
        buffer_format(explainer->out, "the kernel answered \"%s\"", words);
    else
        buffer_format(explainer->out, "it failed with error %d", error);
}

void explain_call(struct buffer *out, const struct event *call, const struct effect *effect)
{
    struct explainer explainer = {out, call, effect};
    struct descriptor_facts file;
    bool has_file = find_facts(&explainer, event_slot(call, ROLE_FD), &file);
    struct phrase phrase = phrase_for_event(call, has_file ? &file : NULL);
    if (event_succeeded(call) || syscall_row(call->call)->result == RESULT_NEVER) {
        say_conjugated(&explainer, phrase.action);
        say(&explainer, phrase.remark ? "; " : "");
        say_filled(&explainer, phrase.remark ? phrase.remark : "");
    } else if (call->flags & KNOWN_RESULT) {
        say_failure(&explainer, phrase.action);
    } else {
        say(&explainer, "began to ");
        say_filled(&explainer, phrase.action);
        say(&explainer, "; the trace does not show how that ended");
    }
    if ((call->flags & KNOWN_RESULT) && call->duration >= SLOW_CALL)
        buffer_format(out, "; it took %jd ms", (intmax_t)(call->duration / MILLISECOND));
}
