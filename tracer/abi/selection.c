#include "tracer/abi/selection.h"

#include "tracer/abi/contents.h"

static bool has_path(const struct call_selection *selection, const char *name)
{
    for (size_t i = 0; name && i < selection->paths.count; i++) {
        const struct selected_path *path = &selection->paths.items[i];
        if (strcmp(path->given, name) == 0 || (path->resolved && strcmp(path->resolved, name) == 0))
            return true;
    }
    return false;
}

static bool has_descriptor(const struct call_selection *selection, const struct event *call,
                           const struct effect *effect, int slot)
{
    int fd = (int)call->args[slot];
    if (fd < 0 || !(call->flags & KNOWN_ARGUMENT(slot)))
        return false;
    const char *name = event_string(call, ATTACH_NAME, slot);
    struct descriptor_facts facts;
    if (!name && effect && effect_describe(effect, fd, &facts))
        name = facts.name;
    return descriptor_set_has(&selection->descriptors, fd) || has_path(selection, name);
}

static bool touches_files(const struct call_selection *selection, const struct event *call,
                          const struct effect *effect)
{
    const struct syscall *row = syscall_row(call->call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        if (kind == ARG_PATH && has_path(selection, event_string(call, ATTACH_STRING, slot)))
            return true;
        if ((kind == ARG_FD || kind == ARG_DIRFD) && has_descriptor(selection, call, effect, slot))
            return true;
    }
    for (size_t i = 0; i < call->attachment_count; i++) {
        const struct attachment *name = &call->attachments[i];
        if (name->type == ATTACH_NAME && (name->index & NESTED_DESCRIPTOR) &&
            (has_path(selection, name->data) ||
             descriptor_set_has(&selection->descriptors, (int)(name->index & ~NESTED_DESCRIPTOR))))
            return true;
    }
    return false;
}

bool call_is_selected(const struct call_selection *selection, const struct event *call,
                      const struct effect *effect)
{
    return !call_set_has(&selection->hidden_calls[call->abi], call->call) &&
           (!selects_by_file(selection) || touches_files(selection, call, effect));
}
