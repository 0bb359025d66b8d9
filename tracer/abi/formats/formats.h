/* The formats that more than one file knows by name. They are defined in formats/. */
#pragma once

#include "tracer/abi/decoder.h"

/* All that syscalls.def mentions. */
#pragma push_macro("AS")
#pragma push_macro("ANONYMOUS")
#pragma push_macro("POINTER_TO")
#pragma push_macro("VECTOR_OF")
#undef AS
#undef ANONYMOUS
#undef POINTER_TO
#undef VECTOR_OF
#define AS(name) extern const struct format name##_format;
#define ANONYMOUS(declaration) declaration
#define POINTER_TO(declaration, when) declaration
#define VECTOR_OF(declaration, when, count) declaration
#define PLAIN
#define NO_ARGUMENTS
#define ARG(name, kind, role, declaration) declaration
#define DECLARE_EACH(a, b, c, d, e, f, ...) a b c d e f
#define CALL(name, classes, operation, result, ...) DECLARE_EACH(__VA_ARGS__, , , , , , )
#include "stctrace/syscalls.def"
#undef CALL
#undef DECLARE_EACH
#undef ARG
#undef NO_ARGUMENTS
#undef PLAIN
#pragma pop_macro("AS")
#pragma pop_macro("ANONYMOUS")
#pragma pop_macro("POINTER_TO")
#pragma pop_macro("VECTOR_OF")

/* Values that any call may have. */
extern const struct format signed_format, octal_format, text_format, u32_format, fd_format,
    path_format, string_format, buffer_in_format, buffer_out_format, date_format, boxed_fd_format,
    signal_number_format, boxed_pid_format, boxed_group_format, id_result_format, file_type_format,
    interface_format;

/* Parts that two files share. */
extern const struct format ip_format, link_address_format, credentials_format, hardware_format,
    interface_flags_format, cmsg_type_format, ticks_format, interface_request_format,
    interface_list_format, filter_program_format, device_format, termio_format, termios_format,
    termios2_format, winsize_format, modem_lines_format;

/* Parts that several files share. */
extern const struct format bytes_format, hex32_format, hex8_format, error_format, sockaddr_format,
    inet_address_format, inet6_address_format, netlink_address_format, packet_address_format,
    vsock_address_format, ip_message_type_format, architecture_format, capability_format,
    sigset_format, messages_result_format, text_data_format, timeval64_format, ioprio_class_format,
    file_mode_format, filter_steps_format, bpf_result_format;

/* What ioctl tells storage. */
extern const struct format trim_range_format, extended_inode_format, label_format,
    deduplication_format, partition_change_format, loop_status_format, loop_setup_format;

/* The options of rarer levels of sockets. */
extern const struct format tipc_options_format, kcm_options_format, rds_options_format,
    llc_options_format, dccp_options_format, rxrpc_options_format, pppol2tp_options_format,
    caif_options_format, nfc_options_format, pnpipe_options_format, iucv_options_format,
    bluetooth_options_format, sctp_options_format, irda_options_format, can_options_format,
    ax25_options_format, vsock_options_format, poll_events_format;

/* Results that are more than a number. */
extern const struct format fcntl_result_format, mask_result_format, handler_result_format,
    arch_prctl_result_format, prctl_result_format, poll_result_format, select_result_format,
    time_result_format, personality_result_format, scheduler_result_format, ioprio_result_format,
    membarrier_result_format, clock_state_format, thread_area_result_format;

/* What is shown between the parentheses of calls that take no arguments. */
extern const struct format signal_frame_format;

/* Adds a comment with the local date, unless the time is 0. The fraction has `digits` digits. */
void show_date_comment(struct decoder *decoder, int64_t seconds, uint64_t fraction, int digits);

/* Data that is read or written: as a string, or taken apart if the socket is netlink. */
void show_payload(struct decoder *decoder, uint64_t address, uint64_t size);

/* With its name, which strace puts inside the C that it writes around the address. */
void show_ip6_member(struct decoder *decoder, const char *name, const uint8_t *address);

void spell_ethernet_protocol(struct decoder *decoder, struct datum datum);

void show_cpus_at(struct decoder *decoder, uint64_t address, uint64_t size);
void show_sockaddr_at(struct decoder *decoder, uint64_t address, int size);

/* " (left {...}", or ", left {...}" unless it is the first, for the timeout in this slot. */
void show_time_left_in_result(struct decoder *decoder, bool *first, int slot);

/* A length that goes to the kernel as the room there is, and comes back as the room it needed. */
struct lengths {
    bool known;
    int room, needed, filled;
};

/* Waits for the exit. */
struct lengths peek_lengths(struct decoder *decoder, uint64_t address);

/* Shows what an argument's role carries, for an event that has no memory. False if nothing. */
bool show_from_role(struct decoder *decoder, const struct format *format);

/* For a member that only the kernel fills in. */
static inline bool is_answer(const struct decoder *decoder, const uint8_t *record)
{
    (void)record;
    return decoder->now == ON_EXIT;
}

/* Never NULL. */
const struct format *argument_format(enum call_id call, int slot);

/* NULL if the result goes by its kind. */
const struct format *result_format(enum call_id call);

void show_argument(struct decoder *decoder, const struct format *format, int slot);
void show_result(struct decoder *decoder, const struct format *format);

/* It takes no arguments, and a listing shows the mask that it restores instead. */
static inline bool returns_from_signal(const struct event *call)
{
    return call->call == CALL_rt_sigreturn || call->call == CALL_sigreturn;
}
