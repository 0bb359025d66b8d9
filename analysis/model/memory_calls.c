/* The calls that map files. */
#include "analysis/model/state.h"

enum { MAPPING_ANONYMOUS = 0x20, REMAP_KEEPS_SOURCE = 4 }; /* MREMAP_DONTUNMAP is the second. */

static uint64_t argument(const struct model *model, enum role role)
{
    return (uint64_t)event_value(model->event, role, 0);
}

static void map_range(struct model *model, uint64_t address, uint64_t length, struct link *link,
                      uint64_t offset)
{
    space_map(model->task->space, address, length, link, offset);
    if (!link)
        return;
    model->effect.subject = link;
    model->effect.map_offset = capped(offset);
    model->effect.map_length = capped(length);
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
              open ? open->link : NULL, argument(model, ROLE_OFFSET));
}

void apply_unmap(struct model *model)
{
    map_range(model, argument(model, ROLE_ADDRESS), argument(model, ROLE_LENGTH), NULL, 0);
}

void apply_remap(struct model *model)
{
    uint64_t address = argument(model, ROLE_ADDRESS);
    const struct mapping *old = space_find(model->task->space, address);
    struct link *link = old ? old->link : NULL;
    uint64_t offset = old ? old->offset + (address - old->start) : 0;
    if (!(argument(model, ROLE_FLAGS) & REMAP_KEEPS_SOURCE))
        apply_unmap(model);
    map_range(model, (uint64_t)model->event->result, argument(model, ROLE_LENGTH2), link, offset);
}

void apply_sync_map(struct model *model)
{
    const struct mapping *mapping = space_find(model->task->space, argument(model, ROLE_ADDRESS));
    model->effect.subject = mapping ? mapping->link : NULL;
}

void describe_mapping(struct model *model)
{
    const struct event *event = model->event;
    map_range(model, event->mapping.address, event->mapping.length,
              link_from_kernel(model, SLOT_SUBJECT, 0, false), event->mapping.offset);
}
