/* -P: a call is shown if it names one of the paths, or uses a descriptor that is open on one. */
#include "tracer/text/write/state.h"

static bool is_wanted(const struct listing *listing, const char *name)
{
    for (size_t i = 0; name && i < listing->paths.count; i++)
        if (strcmp(listing->paths.items[i], name) == 0)
            return true;
    return false;
}

static const char *descriptor_name(struct listing *listing, const struct event *call, int slot)
{
    int fd = (int)call->args[slot];
    if (fd < 0 || !(call->flags & KNOWN_ARGUMENT(slot)))
        return NULL;
    const char *name = event_string(call, ATTACH_NAME, slot);
    struct descriptor_facts facts;
    return name ? name : effect_describe(listing->style.effect, fd, &facts) ? facts.name : NULL;
}

bool touches_paths(struct listing *listing, const struct event *call)
{
    const struct syscall *row = syscall_row(call->call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        if (kind == ARG_PATH && is_wanted(listing, event_string(call, ATTACH_STRING, slot)))
            return true;
        if ((kind == ARG_FD || kind == ARG_DIRFD) &&
            is_wanted(listing, descriptor_name(listing, call, slot)))
            return true;
    }
    for (size_t i = 0; i < call->attachment_count; i++) {
        const struct attachment *name = &call->attachments[i];
        if (name->type == ATTACH_NAME && (name->index & NESTED_DESCRIPTOR) &&
            is_wanted(listing, name->data))
            return true;
    }
    return false;
}
