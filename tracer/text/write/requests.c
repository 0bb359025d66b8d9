#include "tracer/text/write/requests.h"

#include "stctrace/memory.h"

static void print_opcode(struct printer *printer, uint64_t opcode)
{
    static const char *const names[] = {"NOP",
                                        "READV",
                                        "WRITEV",
                                        "FSYNC",
                                        "READ_FIXED",
                                        "WRITE_FIXED",
                                        "POLL_ADD",
                                        "POLL_REMOVE",
                                        "SYNC_FILE_RANGE",
                                        "SENDMSG",
                                        "RECVMSG",
                                        "TIMEOUT",
                                        "TIMEOUT_REMOVE",
                                        "ACCEPT",
                                        "ASYNC_CANCEL",
                                        "LINK_TIMEOUT",
                                        "CONNECT",
                                        "FALLOCATE",
                                        "OPENAT",
                                        "CLOSE",
                                        "FILES_UPDATE",
                                        "STATX",
                                        "READ",
                                        "WRITE",
                                        "FADVISE",
                                        "MADVISE",
                                        "SEND",
                                        "RECV",
                                        "OPENAT2",
                                        "EPOLL_CTL",
                                        "SPLICE",
                                        "PROVIDE_BUFFERS",
                                        "REMOVE_BUFFERS",
                                        "TEE",
                                        "SHUTDOWN",
                                        "RENAMEAT",
                                        "UNLINKAT",
                                        "MKDIRAT",
                                        "SYMLINKAT",
                                        "LINKAT",
                                        "MSG_RING",
                                        "FSETXATTR",
                                        "SETXATTR",
                                        "FGETXATTR",
                                        "GETXATTR",
                                        "SOCKET",
                                        "URING_CMD",
                                        "SEND_ZC",
                                        "SENDMSG_ZC",
                                        "READ_MULTISHOT",
                                        "WAITID",
                                        "FUTEX_WAIT",
                                        "FUTEX_WAKE",
                                        "FUTEX_WAITV",
                                        "FIXED_FD_INSTALL",
                                        "FTRUNCATE",
                                        "BIND",
                                        "LISTEN",
                                        "RECV_ZC",
                                        "EPOLL_WAIT",
                                        "READV_FIXED",
                                        "WRITEV_FIXED",
                                        "PIPE"};
    print_field(printer, "opcode");
    if (opcode < COUNT_OF(names))
        print_format(printer, VALUE_CONSTANT, "IORING_OP_%s", names[opcode]);
    else
        print_unsigned(printer, opcode);
}

static void print_descriptor(struct printer *printer, int64_t fd, const char *name,
                             const char *fixed_name)
{
    if (fd >= FIRST_SLOTLESS_FILE)
        return;
    print_field(printer, fd < FIRST_FIXED_FILE ? name : fixed_name);
    print_signed(printer, fd < FIRST_FIXED_FILE ? fd : fd % FIXED_FILES_OF_A_RING);
}

static void print_operands(struct printer *printer, const struct event *request)
{
    if (event_has(request, ROLE_FD))
        print_descriptor(printer, event_value(request, ROLE_FD, 0), "fd", "fixed_file");
    if (event_has(request, ROLE_FD2))
        print_descriptor(printer, event_value(request, ROLE_FD2, 0), "to_fd", "to_fixed_file");
    for (int side = 0; side < 2; side++) {
        const struct attachment *path = event_attachment(
            request, ATTACH_STRING, event_slot(request, side ? ROLE_PATH2 : ROLE_PATH));
        if (!path)
            continue;
        print_field(printer, side ? "new_path" : "path");
        print_string(printer, path->data, path->size, HEX_NEVER,
                     path->flags & ATTACHMENT_TRUNCATED);
    }
    for (int i = 0; i < 2; i++) {
        enum role role = i ? ROLE_LENGTH : ROLE_OFFSET;
        if (!event_has(request, role))
            continue;
        print_field(printer, i ? "length" : "offset");
        print_signed(printer, event_value(request, role, 0));
    }
}

static void print_outcome(struct printer *printer, const struct event *request)
{
    const char *error = result_is_error(request->result) ? errno_name((int)-request->result) : NULL;
    if (error || !(request->flags & KNOWN_RESULT)) {
        print_field(printer, error ? "error" : "result");
        print_constant(printer, error                             ? error
                                : request->flags & CALL_WITHDRAWN ? "NOT_RUN"
                                                                  : "UNKNOWN");
    } else if (syscall_row(request->call)->result == RESULT_FD) {
        print_descriptor(printer, request->result, "result", "new_fixed_file");
    } else {
        print_field(printer, request->flags & CALL_ASSUMED ? "assumed_result" : "result");
        print_signed(printer, request->result);
    }
}

void print_request(struct printer *printer, const struct event *request)
{
    print_begin(printer, COMPOUND_STRUCTURE);
    print_opcode(printer, event_request(request)->opcode);
    print_operands(printer, request);
    print_field(printer, "user_data");
    print_hex(printer, event_request(request)->user_data);
    if (request->kind == EVENT_REQUEST)
        print_outcome(printer, request);
    print_end(printer);
}
