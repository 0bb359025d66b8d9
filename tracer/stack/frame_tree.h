/* All stacks as one tree. Ids count up from 1, and a frame's caller has a smaller id. */
#pragma once

#include "stctrace/event_builder.h"
#include "stctrace/source.h"
#include "tracer/symbols/demangler.h"
#include "tracer/symbols/modules.h"

/* An address in a module, named once however many stacks pass through it. */
struct code_address;

struct new_frame {
    const struct code_address *site;
    uint32_t id, caller, level;
};

/* All zeros is an empty tree. */
struct frame_tree {
    ARRAY(struct code_address *) sites;
    struct map named_sites; /* Those with no address, by a hash of their names. */
    struct map frames;      /* From a caller's id and a site to the innermost id at that site. */
    uint32_t frame_count;
    ARRAY(struct new_frame) unpublished;
    bool said_full, has_late_names;
    struct demangler demangler;
    struct event_builder builder;
};

/* `returns_here`: the offset is that of the instruction after the one that is to be named. */
const struct code_address *frame_tree_site(struct frame_tree *tree, struct module *module,
                                           uint64_t offset, bool returns_here);

/* A place that has names but no address. `module` must last, and `source` may be NULL. */
const struct code_address *frame_tree_named_site(struct frame_tree *tree, const char *module,
                                                 const char *function, const char *source,
                                                 uint64_t line);

/* A site that is like no other. Its frames are published again when it takes another's names. */
struct code_address *frame_tree_blank_site(struct frame_tree *tree, const char *module);
void frame_tree_name_late(struct frame_tree *tree, struct code_address *blank,
                          const struct code_address *named);

/* Takes the sites from the innermost outwards, and returns the id of the innermost frame. */
uint32_t frame_tree_add(struct frame_tree *tree, const struct code_address *const *sites,
                        size_t count);

void frame_tree_publish(struct frame_tree *tree, struct consumer *consumer);
void frame_tree_free(struct frame_tree *tree);
