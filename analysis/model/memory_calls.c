/* The calls that map files. */
#include "analysis/model/state.h"

enum { MAPPING_SHARED = 0x1, MAPPING_ANONYMOUS = 0x20, MAPPING_DENIES_WRITE = 0x800 };
enum { MAY_WRITE = 2, MAY_EXECUTE = 4, REMAP_KEEPS_SOURCE = 4 }; /* MREMAP_DONTUNMAP is the last. */

static uint64_t argument(const struct model *model, enum role role)
{
    return (uint64_t)event_value(model->event, role, 0);
}

/* `mapping` has all but its addresses. */
static void map_range(struct model *model, uint64_t address, uint64_t length,
                      struct mapping mapping)
{
    mapping.start = address;
    mapping.end = end_of_pages(address, length);
    end_mappings(model, model->task->space, mapping.start, mapping.end,
                 syscall_row(model->event->call)->operation != OP_UNMAP);
    space_map(model->task->space, mapping);
    if (!mapping.link)
        return;
    model->effect.subject = mapping.link;
    model->effect.map_offset = capped(mapping.offset);
    model->effect.map_length = capped(length);
}

static struct mapping mapping_of(struct link *link, uint64_t offset, uint64_t protection,
                                 uint64_t flags)
{
    if (link)
        link->file->is_code |= protection & MAY_EXECUTE;
    return (struct mapping){.offset = offset,
                            .link = link,
                            .shared = flags & MAPPING_SHARED,
                            .writable = flags & MAPPING_SHARED && protection & MAY_WRITE,
                            .by_loader = flags & MAPPING_DENIES_WRITE};
}

void apply_map(struct model *model)
{
    const struct event *event = model->event;
    struct open_file *open = NULL;
    if (!(argument(model, ROLE_FLAGS) & MAPPING_ANONYMOUS))
        open = model->effect.open[0] ? model->effect.open[0]
                                     : bind_descriptor(model, event_fd(event, ROLE_FD),
                                                       event_slot(event, ROLE_FD), true);
    model->effect.open[0] = open;
    map_range(model, (uint64_t)event->result, argument(model, ROLE_LENGTH),
              mapping_of(open ? open->link : NULL, argument(model, ROLE_OFFSET),
                         argument(model, ROLE_PROTECTION), argument(model, ROLE_FLAGS)));
}

void apply_unmap(struct model *model)
{
    map_range(model, argument(model, ROLE_ADDRESS), argument(model, ROLE_LENGTH),
              (struct mapping){0});
}

void apply_remap(struct model *model)
{
    uint64_t address = argument(model, ROLE_ADDRESS);
    const struct mapping *old = space_find(model->task->space, address);
    struct mapping moved = old ? *old : (struct mapping){0};
    moved.offset += address - moved.start;
    moved.accounted = false;
    if (!(argument(model, ROLE_FLAGS) & REMAP_KEEPS_SOURCE))
        apply_unmap(model);
    map_range(model, (uint64_t)model->event->result, argument(model, ROLE_LENGTH2), moved);
}

void apply_sync_map(struct model *model)
{
    const struct mapping *mapping = space_find(model->task->space, argument(model, ROLE_ADDRESS));
    model->effect.subject = mapping ? mapping->link : NULL;
}

void describe_mapping(struct model *model)
{
    const struct event *event = model->event;
    struct link *link = link_from_kernel(model, SLOT_SUBJECT, 0, false);
    if (link)
        observe_size(model, link->file, event_identity(event, SLOT_SUBJECT, 0));
    map_range(model, event->mapping.address, event->mapping.length,
              mapping_of(link, event->mapping.offset, event->mapping.protection,
                         event->mapping.map_flags));
}

void locate_fault(struct model *model)
{
    uint64_t address = model->event->fault.address;
    const struct mapping *mapping = space_find(model->task->space, address);
    if (!mapping)
        return;
    model->effect.subject = mapping->link;
    model->effect.map_offset = capped(mapping->offset + (address - mapping->start));
}
