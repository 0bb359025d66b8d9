#include "tracer/stack/frame_tree.h"

#include <xxhash.h>

enum { MOST_LEVELS = 64, MOST_FRAMES = 2 << 20 };

struct level {
    char *function, *source; /* NULL if not known. */
    uint64_t line;
};

/* Level 0 is the real function, and the others are inlined in it. */
struct code_address {
    const char *module;
    uint64_t module_offset, function_offset;
    uint32_t number, level_count;
    bool newly_named;
    struct level levels[];
};

static char *source_path(const struct source_place *place)
{
    if (!place->file || place->line <= 0)
        return NULL;
    /* With a relative folder, as in reproducible builds, libdw has joined the two already. */
    struct buffer path = {0};
    if (place->file[0] != '/' && place->folder && place->folder[0] == '/')
        buffer_format(&path, "%s/", place->folder);
    buffer_add_string(&path, place->file);
    return must_exist(realloc(buffer_string(&path), path.size + 1));
}

static struct code_address *name_site(struct frame_tree *tree, const struct module *module,
                                      uint64_t offset, bool returns_here)
{
    struct source_place places[MOST_LEVELS];
    places[0] = (struct source_place){0};
    size_t count = 0;
    uint64_t address = 0;
    if (module->binary &&
        binary_address_of_offset(module->binary, offset - returns_here, &address)) {
        if (module->sources)
            count = source_index_find(module->sources, address, places, MOST_LEVELS);
        const struct symbol *symbol = binary_function_at(module->binary, address);
        if (symbol) {
            /* Nothing here demangles Rust's own scheme, and DWARF has the plain name. */
            if (!places[0].function || strncmp(symbol->name, "_R", 2) != 0)
                places[0].function = symbol->name;
            places[0].entry = symbol->address;
        }
    }
    count += count == 0;

    struct code_address *site = allocate(1, sizeof *site + count * sizeof(struct level));
    site->module = module->name;
    site->module_offset = offset;
    site->function_offset = places[0].entry ? address + returns_here - places[0].entry : 0;
    site->level_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        struct level *level = &site->levels[i];
        if (places[i].function)
            level->function = demangle_name(&tree->demangler, places[i].function);
        level->source = source_path(&places[i]);
        level->line = level->source ? (uint64_t)places[i].line : 0;
    }
    return site;
}

const struct code_address *frame_tree_site(struct frame_tree *tree, struct module *module,
                                           uint64_t offset, bool returns_here)
{
    uint64_t key = offset << 1 | returns_here;
    struct code_address *site = map_get(&module->sites, key);
    if (!site) {
        site = name_site(tree, module, offset, returns_here);
        site->number = (uint32_t)tree->sites.count;
        ARRAY_PUSH(tree->sites, site);
        map_put(&module->sites, key, site);
    }
    return site;
}

struct code_address *frame_tree_blank_site(struct frame_tree *tree, const char *module)
{
    struct code_address *site = allocate(1, sizeof *site + sizeof(struct level));
    site->module = module;
    site->number = (uint32_t)tree->sites.count;
    site->level_count = 1;
    return ARRAY_PUSH(tree->sites, site);
}

static struct level copy_level(const char *function, const char *source, uint64_t line)
{
    return (struct level){copy_string(function), source ? copy_string(source) : NULL, line};
}

void frame_tree_name_late(struct frame_tree *tree, struct code_address *blank,
                          const struct code_address *named)
{
    const struct level *level = named->levels;
    blank->levels[0] = copy_level(level->function, level->source, level->line);
    blank->newly_named = tree->has_late_names = true;
}

const struct code_address *frame_tree_named_site(struct frame_tree *tree, const char *module,
                                                 const char *function, const char *source,
                                                 uint64_t line)
{
    uint64_t key = XXH3_64bits_withSeed(function, strlen(function), line);
    if (source)
        key = XXH3_64bits_withSeed(source, strlen(source), key);
    struct code_address *site = map_get(&tree->named_sites, key);
    if (!site) {
        site = frame_tree_blank_site(tree, module);
        site->levels[0] = copy_level(function, source, line);
        map_put(&tree->named_sites, key, site);
    }
    return site;
}

static uint64_t key_of(uint32_t caller, const struct code_address *site)
{
    return (uint64_t)site->number << 32 | caller;
}

static uint32_t find_frame(const struct frame_tree *tree, uint32_t caller,
                           const struct code_address *site)
{
    return (uint32_t)(uintptr_t)map_get(&tree->frames, key_of(caller, site));
}

static uint32_t add_frames(struct frame_tree *tree, uint32_t caller,
                           const struct code_address *site)
{
    uint32_t id = caller;
    for (uint32_t level = 0; level < site->level_count; level++) {
        ARRAY_PUSH(tree->unpublished, (struct new_frame){site, tree->frame_count + 1, id, level});
        id = ++tree->frame_count;
    }
    map_put(&tree->frames, key_of(caller, site), (void *)(uintptr_t)id);
    return id;
}

uint32_t frame_tree_add(struct frame_tree *tree, const struct code_address *const *sites,
                        size_t count)
{
    uint32_t id = 0;
    while (count > 0) {
        const struct code_address *site = sites[--count];
        uint32_t known = find_frame(tree, id, site);
        if (!known && tree->frame_count >= MOST_FRAMES) {
            /* Recursion can make new stacks without end, but there are only so many sites. */
            known = find_frame(tree, 0, sites[0]);
            return known ? known : add_frames(tree, 0, sites[0]);
        }
        id = known ? known : add_frames(tree, id, site);
    }
    return id;
}

static void attach_if_known(struct event_builder *builder, int slot, const char *text)
{
    if (text)
        builder_attach_string(builder, ATTACH_STRING, slot, text);
}

static const struct event *describe(struct event_builder *builder, const struct new_frame *frame)
{
    const struct code_address *site = frame->site;
    const struct level *level = &site->levels[frame->level];
    struct event *event = builder_begin(builder, EVENT_FRAME);
    event->frame.id = frame->id;
    event->frame.caller = frame->caller;
    event->frame.module_offset = site->module_offset;
    event->frame.function_offset = frame->level == 0 ? site->function_offset : 0;
    event->frame.line = level->line;
    event->frame.inlined = frame->level > 0;
    attach_if_known(builder, SLOT_FUNCTION, level->function);
    attach_if_known(builder, SLOT_MODULE, site->module);
    attach_if_known(builder, SLOT_SOURCE, level->source);
    return event;
}

static void queue_newly_named(struct frame_tree *tree)
{
    MAP_FOR_EACH (entry, &tree->frames) {
        const struct code_address *site = tree->sites.items[entry->key >> 32];
        if (site->newly_named)
            ARRAY_PUSH(tree->unpublished,
                       (struct new_frame){site, (uint32_t)(uintptr_t)entry->value,
                                          (uint32_t)entry->key, 0});
    }
    for (size_t i = 0; i < tree->sites.count; i++)
        tree->sites.items[i]->newly_named = false;
    tree->has_late_names = false;
}

void frame_tree_publish(struct frame_tree *tree, struct consumer *consumer)
{
    if (tree->has_late_names)
        queue_newly_named(tree);
    for (size_t i = 0; i < tree->unpublished.count; i++)
        consumer->event(consumer, describe(&tree->builder, &tree->unpublished.items[i]));
    tree->unpublished.count = 0;

    if (tree->frame_count >= MOST_FRAMES && !tree->said_full) {
        tree->said_full = true;
        builder_begin(&tree->builder, EVENT_NOTE);
        attach_if_known(&tree->builder, SLOT_MESSAGE,
                        "the call stacks passed two million frames: stacks that were new after "
                        "that have their innermost function only");
        consumer->event(consumer, &tree->builder.event);
    }
}

void frame_tree_free(struct frame_tree *tree)
{
    for (size_t i = 0; i < tree->sites.count; i++) {
        struct code_address *site = tree->sites.items[i];
        for (size_t level = 0; level < site->level_count; level++) {
            free(site->levels[level].function);
            free(site->levels[level].source);
        }
        free(site);
    }
    free(tree->sites.items);
    free(tree->unpublished.items);
    map_free(&tree->frames);
    map_free(&tree->named_sites);
    builder_free(&tree->builder);
}
