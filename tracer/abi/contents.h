/* Copies out of a task the memory that a listing of one call will print. */
#pragma once

#include "stctrace/event_builder.h"
#include "stctrace/source.h"

struct memory_reader {
    /* Returns how many bytes from the start could be read. */
    size_t (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;

    /*
     * Optional, for -y. Adds ATTACH_NAME, and ATTACH_DETAIL if wanted, at this slot and index for
     * a descriptor that was found inside a structure.
     */
    void (*describe)(void *context, struct event_builder *call, int fd, int slot, uint32_t index);

    /* Optional, for -Y. Adds ATTACH_PROCESS. */
    void (*name_process)(void *context, struct event_builder *event, int id);

    /* Optional. Negative unless the descriptor is a netlink socket. */
    int (*netlink_protocol)(void *context, int fd);
    uint64_t stack_pointer; /* On entry, or 0. The mask that sigreturn restores is found there. */
};

/* With the descriptor's number, the index that `describe` is given. */
#define NESTED_DESCRIPTOR 0x80000000U

enum call_phase { PHASE_ENTRY, PHASE_EXIT, PHASE_COUNT };

/*
 * Adds ATTACH_MEMORY_IN or ATTACH_MEMORY_OUT to a call whose arguments, and on exit whose result,
 * are set. ARG_PATH arguments and those in a PATH role are not its job: they have ATTACH_STRING.
 * It reads nothing for a buffer while the string limit is 0, which lets such calls run unstopped.
 */
void contents_capture(struct event_builder *call, enum call_phase phase,
                      const struct memory_reader *memory, const struct needs *needs);

/* Adds ATTACH_PROCESS for the sender of a signal, if that is needed. */
void contents_capture_signal(struct event_builder *signal, const struct memory_reader *memory,
                             const struct needs *needs);

/*
 * False for an argument that a listing leaves out, given the arguments before it: futex has some
 * of those in the middle.
 */
bool argument_is_listed(const struct event *call, int slot);

/* Whether this call returned a descriptor; for fcntl and the like, that depends on the command. */
bool call_returned_descriptor(const struct event *call);
