/* All of the data that a call reads or writes, for -e read= and -e write=. */
#pragma once

#include "tracer/abi/decoder.h"

struct transfer_visitor {
    /* Optional, both. They come before the data of a message among several, and of an iovec. */
    void (*message)(struct transfer_visitor *visitor, size_t index, uint64_t buffers);
    void (*buffer)(struct transfer_visitor *visitor, size_t index, uint64_t size);
    void (*data)(struct transfer_visitor *visitor, struct datum data);
};

/* Whether a call of this kind can be dumped with these sets, and whether this one is. */
bool may_be_dumped(enum call_id call, const struct descriptor_set *reads,
                   const struct descriptor_set *writes);
bool is_dumped(const struct event *call, const struct descriptor_set *reads,
               const struct descriptor_set *writes);

/* Captures the data, if the decoder does that, or else gives it to the visitor. */
void walk_transfer(struct decoder *decoder, struct transfer_visitor *visitor);
