/* From the text of a call to its event, as the table of calls directs. */
#pragma once

#include "stctrace/event_builder.h"
#include "tracer/text/read/line.h"

/* What earlier lines have shown about the strace that wrote the log. All zeros to begin with. */
struct dialect {
    bool mmap_in_pages;      /* mmap2's offset is not in bytes. */
    bool deleted_is_outside; /* " (deleted)" inside the angle brackets is part of a name. */
};

struct call_decoder {
    struct event_builder builder;
    struct dialect dialect;
};

/* Each adds to the event in the builder. This one is false if an argument is not strace's. */
bool read_call_arguments(struct call_decoder *decoder, const struct line *line);

/* False if the result makes no sense. */
bool read_call_result(struct call_decoder *decoder, const struct line *line, bool with_text);

/* The arguments' own text, for a listing. */
void attach_argument_texts(struct call_decoder *decoder, const struct line *line);

/* SLOT_EXECUTABLE and SLOT_COMMAND, from an exec. */
void attach_program(struct call_decoder *decoder, const struct line *line);

/* ATTACH_NAME and ATTACH_DETAIL, from what -y wrote after a descriptor. */
void attach_descriptor_name(struct call_decoder *decoder, struct span decoration, int slot,
                            uint32_t index);

/* What the role of a structure or an array asks for; `value` is its text. */
void attach_structure(struct call_decoder *decoder, enum role role, int slot, struct span value);

struct attachment *attach_unescaped(struct event_builder *builder, enum attachment_type type,
                                    int slot, struct span text);

/* The flags of a fork, vfork, clone or clone3, from any part of its arguments that holds them. */
bool read_clone_flags(enum call_id call, struct span arguments, uint64_t *flags);

/* sockets.c. For --network. */
void count_socket_call(struct call_decoder *decoder, const struct line *line);
