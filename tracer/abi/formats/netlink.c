/* Netlink messages: every header, and the bodies that describe links, addresses and routes. */
#include <arpa/inet.h>

#include "tracer/abi/formats/formats.h"

enum {
    NLA_F_NESTED = 0x8000,
    RTM_BASE = 0x10,
    NLMSG_ERROR = 2,
    NLMSG_HDRLEN = 0x10,
    NLMSG_DONE = 3,
    NETLINK_KOBJECT_UEVENT = 0xf,
    NETLINK_ROUTE = 0
};

enum { MAX_NETLINK_SIZE = 1 << 20, ATTRIBUTE_HEAD = 4 };

static size_t aligned(size_t size)
{
    return (size + 3) / 4 * 4;
}

static struct datum after(struct datum datum, size_t size)
{
    size = smaller(size, datum.size);
    return (struct datum){datum.bytes + size, datum.size - size, NULL};
}

static void show_route_address(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, datum.size == 4 || datum.size == 16 ? AS(ip) : AS(bytes), datum);
}

/* Counters of one width, of which older kernels send fewer. */
static void show_counters(struct decoder *decoder, struct datum datum, size_t width)
{
    static const char *const names[] = {
        "rx_packets",          "tx_packets",        "rx_bytes",         "tx_bytes",
        "rx_errors",           "tx_errors",         "rx_dropped",       "tx_dropped",
        "multicast",           "collisions",        "rx_length_errors", "rx_over_errors",
        "rx_crc_errors",       "rx_frame_errors",   "rx_fifo_errors",   "rx_missed_errors",
        "tx_aborted_errors",   "tx_carrier_errors", "tx_fifo_errors",   "tx_heartbeat_errors",
        "tx_window_errors",    "rx_compressed",     "tx_compressed",    "rx_nohandler",
        "rx_otherhost_dropped"};
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    for (size_t i = 0; i < smaller(datum.size / width, COUNT_OF(names)); i++)
        show_field(decoder, names[i], AS(unsigned), load(datum.bytes + i * width, width));
    print_end(decoder->out);
}

static void show_counters32(struct decoder *decoder, struct datum datum)
{
    show_counters(decoder, datum, 4);
}

static void show_wide_counters(struct decoder *decoder, struct datum datum)
{
    show_counters(decoder, datum, 8);
}

static const struct format host_format = {CUSTOM(show_route_address, 0)};
static const struct format counters_format = {CUSTOM(show_counters32, 0)};
static const struct format wide_counters_format = {CUSTOM(show_wide_counters, 0)};
static const struct format scope_format = {CHOICE(NULL, N(RT_SCOPE_UNIVERSE, 0),
                                                  N(RT_SCOPE_SITE, 200), N(RT_SCOPE_LINK, 253),
                                                  N(RT_SCOPE_HOST, 254), N(RT_SCOPE_NOWHERE, 255))};
static const struct format address_flags_format = {FLAGS(
    "IFA_F_???", N(IFA_F_SECONDARY, 1), N(IFA_F_NODAD, 2), N(IFA_F_OPTIMISTIC, 4),
    N(IFA_F_DADFAILED, 8), N(IFA_F_HOMEADDRESS, 0x10), N(IFA_F_DEPRECATED, 0x20),
    N(IFA_F_TENTATIVE, 0x40), N(IFA_F_PERMANENT, 0x80), N(IFA_F_MANAGETEMPADDR, 0x100),
    N(IFA_F_NOPREFIXROUTE, 0x200), N(IFA_F_MCAUTOJOIN, 0x400), N(IFA_F_STABLE_PRIVACY, 0x800))};
static const struct format lifetimes_format = {STRUCTURE(
    16, 16, MEMBER(ifa_prefered, AT(0, 4), AS(unsigned)), MEMBER(ifa_valid, AT(4, 4), AS(unsigned)),
    MEMBER(cstamp, AT(8, 4), AS(unsigned)), MEMBER(tstamp, AT(12, 4), AS(unsigned)))};
static const struct format link_filter_format = {
    FLAGS("RTEXT_FILTER_???", N(RTEXT_FILTER_VF, 1), N(RTEXT_FILTER_BRVLAN, 2),
          N(RTEXT_FILTER_BRVLAN_COMPRESSED, 4), N(RTEXT_FILTER_SKIP_STATS, 8))};
static const struct format table_format = {CHOICE(NULL, N(RT_TABLE_UNSPEC, 0),
                                                  N(RT_TABLE_COMPAT, 252), N(RT_TABLE_DEFAULT, 253),
                                                  N(RT_TABLE_MAIN, 254), N(RT_TABLE_LOCAL, 255))};
static const struct format origin_format = {
    CHOICE("RTPROT_???", N(RTPROT_UNSPEC, 0), N(RTPROT_REDIRECT, 1), N(RTPROT_KERNEL, 2),
           N(RTPROT_BOOT, 3), N(RTPROT_STATIC, 4), N(RTPROT_RA, 9), N(RTPROT_DHCP, 16))};
static const struct format route_type_format = {
    CHOICE("RTN_???", N(RTN_UNSPEC, 0), N(RTN_UNICAST, 1), N(RTN_LOCAL, 2), N(RTN_BROADCAST, 3),
           N(RTN_ANYCAST, 4), N(RTN_MULTICAST, 5), N(RTN_BLACKHOLE, 6), N(RTN_UNREACHABLE, 7),
           N(RTN_PROHIBIT, 8))};

static const struct format link_format = {STRUCTURE(
    16, 16, MEMBER(ifi_family, AT(0, 1), AS(family)), MEMBER(ifi_type, AT(2, 2), AS(hardware)),
    MEMBER(ifi_index, AT(4, 4), AS(interface)), MEMBER(ifi_flags, AT(8, 4), AS(interface_flags)),
    MEMBER(ifi_change, AT(12, 4), AS(hex)))};
static const struct format link_attributes_format = {CHOICE(
    "IFLA_???", TAKES(IFLA_ADDRESS, 1, AS(link_address)),
    TAKES(IFLA_BROADCAST, 2, AS(link_address)), TAKES(IFLA_PERM_ADDRESS, 54, AS(link_address)),
    TAKES(IFLA_IFNAME, 3, AS(text)), TAKES(IFLA_QDISC, 6, AS(text)),
    TAKES(IFLA_STATS, 7, AS(counters)), TAKES(IFLA_STATS64, 23, AS(wide_counters)),
    TAKES(IFLA_EXT_MASK, 29, AS(link_filter)), TAKES(IFLA_MTU, 4, AS(unsigned)),
    TAKES(IFLA_LINK, 5, AS(unsigned)), TAKES(IFLA_MASTER, 10, AS(unsigned)),
    TAKES(IFLA_TXQLEN, 13, AS(unsigned)), TAKES(IFLA_OPERSTATE, 16, AS(unsigned)),
    TAKES(IFLA_LINKMODE, 17, AS(unsigned)), TAKES(IFLA_GROUP, 27, AS(unsigned)),
    TAKES(IFLA_PROMISCUITY, 30, AS(unsigned)), TAKES(IFLA_NUM_TX_QUEUES, 31, AS(unsigned)),
    TAKES(IFLA_NUM_RX_QUEUES, 32, AS(unsigned)), TAKES(IFLA_CARRIER, 33, AS(unsigned)),
    TAKES(IFLA_CARRIER_CHANGES, 35, AS(unsigned)), TAKES(IFLA_PROTO_DOWN, 39, AS(unsigned)),
    TAKES(IFLA_GSO_MAX_SEGS, 40, AS(unsigned)), TAKES(IFLA_GSO_MAX_SIZE, 41, AS(unsigned)),
    TAKES(IFLA_CARRIER_UP_COUNT, 47, AS(unsigned)),
    TAKES(IFLA_CARRIER_DOWN_COUNT, 48, AS(unsigned)), TAKES(IFLA_MIN_MTU, 50, AS(unsigned)),
    TAKES(IFLA_MAX_MTU, 51, AS(unsigned)), TAKES(IFLA_GRO_MAX_SIZE, 58, AS(unsigned)),
    TAKES(IFLA_TSO_MAX_SIZE, 59, AS(unsigned)), TAKES(IFLA_TSO_MAX_SEGS, 60, AS(unsigned)),
    TAKES(IFLA_ALLMULTI, 61, AS(unsigned)), N(IFLA_MAP, 14), N(IFLA_LINKINFO, 18),
    N(IFLA_AF_SPEC, 26), N(IFLA_XDP, 43), N(IFLA_PROP_LIST, 52))};
static const struct format ip_address_format = {STRUCTURE(
    8, 8, MEMBER(ifa_family, AT(0, 1), AS(family)), MEMBER(ifa_prefixlen, AT(1, 1), AS(unsigned)),
    MEMBER(ifa_flags, AT(2, 1), AS(address_flags)), MEMBER(ifa_scope, AT(3, 1), AS(scope)),
    MEMBER(ifa_index, AT(4, 4), AS(interface)))};
static const struct format address_attributes_format = {
    CHOICE("IFA_???", TAKES(IFA_ADDRESS, 1, AS(host)), TAKES(IFA_LOCAL, 2, AS(host)),
           TAKES(IFA_LABEL, 3, AS(text)), TAKES(IFA_BROADCAST, 4, AS(host)),
           TAKES(IFA_ANYCAST, 5, AS(host)), TAKES(IFA_CACHEINFO, 6, AS(lifetimes)),
           TAKES(IFA_FLAGS, 8, AS(address_flags)), TAKES(IFA_RT_PRIORITY, 9, AS(unsigned)),
           N(IFA_PROTO, 11))};
static const struct format route_format = {STRUCTURE(
    12, 12, MEMBER(rtm_family, AT(0, 1), AS(family)), MEMBER(rtm_dst_len, AT(1, 1), AS(unsigned)),
    MEMBER(rtm_src_len, AT(2, 1), AS(unsigned)), MEMBER(rtm_tos, AT(3, 1), AS(hex)),
    MEMBER(rtm_table, AT(4, 1), AS(table)), MEMBER(rtm_protocol, AT(5, 1), AS(origin)),
    MEMBER(rtm_scope, AT(6, 1), AS(scope)), MEMBER(rtm_type, AT(7, 1), AS(route_type)),
    MEMBER(rtm_flags, AT(8, 4), AS(hex)))};
static const struct format route_attributes_format = {
    CHOICE("RTA_???", TAKES(RTA_DST, 1, AS(host)), TAKES(RTA_SRC, 2, AS(host)),
           TAKES(RTA_IIF, 3, AS(interface)), TAKES(RTA_OIF, 4, AS(interface)),
           TAKES(RTA_GATEWAY, 5, AS(host)), TAKES(RTA_PRIORITY, 6, AS(unsigned)),
           TAKES(RTA_PREFSRC, 7, AS(host)), TAKES(RTA_TABLE, 15, AS(table)), N(RTA_METRICS, 8),
           N(RTA_CACHEINFO, 12), N(RTA_PREF, 20))};

/* The operands of a message's type are its body and the names of its attributes. */

static const struct format control_type_format = {CHOICE(
    "NLMSG_???", N(NLMSG_NOOP, 1), N(NLMSG_ERROR, 2), N(NLMSG_DONE, 3), N(NLMSG_OVERRUN, 4))};
static const struct format routing_type_format = {
    CHOICE_OR(AS(control_type), TAKES(RTM_NEWLINK, 16, AS(link), AS(link_attributes)),
              TAKES(RTM_DELLINK, 17, AS(link), AS(link_attributes)),
              TAKES(RTM_GETLINK, 18, AS(link), AS(link_attributes)),
              TAKES(RTM_NEWADDR, 20, AS(ip_address), AS(address_attributes)),
              TAKES(RTM_DELADDR, 21, AS(ip_address), AS(address_attributes)),
              TAKES(RTM_GETADDR, 22, AS(ip_address), AS(address_attributes)),
              TAKES(RTM_NEWROUTE, 24, AS(route), AS(route_attributes)),
              TAKES(RTM_DELROUTE, 25, AS(route), AS(route_attributes)),
              TAKES(RTM_GETROUTE, 26, AS(route), AS(route_attributes)))};

#define COMMON_FLAGS                                                                               \
    N(NLM_F_REQUEST, 1), N(NLM_F_MULTI, 2), N(NLM_F_ACK, 4), N(NLM_F_ECHO, 8),                     \
        N(NLM_F_DUMP_INTR, 0x10), N(NLM_F_DUMP_FILTERED, 0x20)

static const struct format plain_flags_format = {FLAGS("NLM_F_???", COMMON_FLAGS)};
static const struct format query_flags_format = {
    FLAGS("NLM_F_???", COMMON_FLAGS, N(NLM_F_DUMP, 0x300), N(NLM_F_ROOT, 0x100),
          N(NLM_F_MATCH, 0x200), N(NLM_F_ATOMIC, 0x400))};
static const struct format creation_flags_format = {
    FLAGS("NLM_F_???", COMMON_FLAGS, N(NLM_F_REPLACE, 0x100), N(NLM_F_EXCL, 0x200),
          N(NLM_F_CREATE, 0x400), N(NLM_F_APPEND, 0x800))};
static const struct format error_flags_format = {
    FLAGS("NLM_F_???", COMMON_FLAGS, N(NLM_F_CAPPED, 0x100), N(NLM_F_ACK_TLVS, 0x200))};

/* Messages and attributes are both runs of records that start with their own length. */
struct run {
    size_t head, length_size;
    void (*show)(struct decoder *decoder, struct datum record, const struct format *types);
};

static void show_run(struct decoder *decoder, const struct run *run, struct datum all,
                     const struct format *types)
{
    size_t first = aligned(load(all.bytes, run->length_size));
    bool several = first >= run->head && first + run->head <= all.size;
    if (several)
        print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t count = 0; all.size >= run->head; count++) {
        size_t length = load(all.bytes, run->length_size);
        if (!several && !item_limit(decoder))
            print_notation(decoder->out, "...");
        if (several ? !show_item(decoder, count) : count > 0 || !item_limit(decoder))
            break;
        run->show(
            decoder,
            datum_at(all.bytes, 0, length < run->head ? run->head : smaller(length, all.size)),
            types);
        all = after(all, length < run->head ? all.size : aligned(length));
    }
    if (several)
        print_end(decoder->out);
}

static void show_attribute(struct decoder *decoder, struct datum attribute,
                           const struct format *types)
{
    struct datum value = after(attribute, ATTRIBUTE_HEAD);
    uint64_t type = load(attribute.bytes + 2, 2);
    const struct name *name = find_name(types, type & ~(uint64_t)NLA_F_NESTED);
    const struct format *format = name && name->operands ? name->operands[1] : NULL;
    if (value.size) {
        print_begin(decoder->out, COMPOUND_ARRAY);
        print_item(decoder->out);
    }
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "nla_len", AS(unsigned), load(attribute.bytes, 2));
    print_field(decoder->out, "nla_type");
    if (type & NLA_F_NESTED) {
        show_constant(decoder, RADIX_HEX, NLA_F_NESTED, "NLA_F_NESTED");
        print_symbols(decoder->out, "|");
    }
    show_number(decoder, types, type & ~(uint64_t)NLA_F_NESTED);
    print_end(decoder->out);
    if (!value.size)
        return;
    print_item(decoder->out);
    if (format)
        show_datum(decoder, format, value);
    else
        show_bytes(decoder, value, HEX_ALWAYS);
    print_end(decoder->out);
}

static void show_body(struct decoder *decoder, struct datum body, const struct name *type)
{
    static const struct run attributes = {ATTRIBUTE_HEAD, 2, show_attribute};
    const struct format *head = type->operands[1];
    if (body.size < size_of(decoder, head)) {
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        show_members(decoder, head, datum_at(body.bytes, 0, 1));
        print_more(decoder->out);
        print_end(decoder->out);
        return;
    }
    show_datum(decoder, head, body);
    body = after(body, size_of(decoder, head));
    if (body.size >= ATTRIBUTE_HEAD) {
        print_item(decoder->out);
        show_run(decoder, &attributes, body, type->operands[2]);
    }
}

static void show_header(struct decoder *decoder, const uint8_t *header, const struct format *types)
{
    uint64_t type = load(header + 4, 2);
    bool is_routing = types == AS(routing_type) && type >= RTM_BASE;
    const struct format *flags = type == NLMSG_ERROR           ? AS(error_flags)
                                 : is_routing && type % 4 == 2 ? AS(query_flags)
                                 : is_routing && type % 4 == 0 ? AS(creation_flags)
                                                               : AS(plain_flags);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "nlmsg_len", AS(unsigned), load(header, 4));
    show_field(decoder, "nlmsg_type", types, type);
    show_field(decoder, "nlmsg_flags", flags, load(header + 6, 2));
    show_field(decoder, "nlmsg_seq", AS(unsigned), load(header + 8, 4));
    show_member(decoder, "nlmsg_pid", AS(pid), datum_at(header, 12, 4));
    print_end(decoder->out);
}

static void show_message(struct decoder *decoder, struct datum message, const struct format *types);

/* An error quotes the request. One that quotes another error is not followed further. */
static void show_error(struct decoder *decoder, struct datum body, const struct format *types)
{

    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_member(decoder, "error", AS(status), datum_at(body.bytes, 0, 4));
    struct datum request = after(body, 4);
    if (request.size >= NLMSG_HDRLEN && load(request.bytes + 4, 2) != NLMSG_ERROR) {
        print_field(decoder->out, "msg");
        show_message(decoder, request, types);
    }
    print_end(decoder->out);
}

static void show_message(struct decoder *decoder, struct datum message, const struct format *types)
{
    struct datum body = after(message, NLMSG_HDRLEN);
    uint64_t type = load(message.bytes + 4, 2);
    const struct name *name = find_name(types, type);
    if (body.size) {
        print_begin(decoder->out, COMPOUND_ARRAY);
        print_item(decoder->out);
    }
    show_header(decoder, message.bytes, types);
    if (!body.size)
        return;
    print_item(decoder->out);
    if (name && name->operands)
        show_body(decoder, body, name);
    else if (type == NLMSG_ERROR && body.size >= 4)
        show_error(decoder, body, types);
    else if (type == NLMSG_DONE && body.size == 4)
        show_datum(decoder, AS(signed), body);
    else
        show_bytes(decoder, body, HEX_ALWAYS);
    print_end(decoder->out);
}

/* The protocol of a netlink socket is kept as a word in the slot of its descriptor. */
static int netlink_protocol(struct decoder *decoder)
{
    const struct memory_reader *memory = decoder->memory;
    const uint64_t *known = event_words(decoder->event, 0, 1);
    if (known || !memory || !memory->netlink_protocol)
        return known ? (int)*known : -1;
    int64_t protocol = memory->netlink_protocol(memory->context, (int)argument(decoder, 0));
    if (protocol >= 0)
        builder_attach(decoder->builder, ATTACH_WORDS, 0, &protocol, sizeof protocol);
    return (int)protocol;
}

void show_payload(struct decoder *decoder, uint64_t address, uint64_t size)
{
    static const struct run messages = {NLMSG_HDRLEN, 4, show_message};
    bool may_be_netlink =
        size >= NLMSG_HDRLEN && (syscall_row(decoder->event->call)->classes & CLASS_NETWORK);
    int protocol = may_be_netlink ? netlink_protocol(decoder) : -1;
    /* The messages of devices are text, with no header. */
    struct datum all = protocol < 0 || protocol == NETLINK_KOBJECT_UEVENT
                           ? (struct datum){0}
                           : peek_bytes(decoder, address, smaller(size, MAX_NETLINK_SIZE));
    if (all.size < NLMSG_HDRLEN)
        show_data(decoder, address, size, decoder->style->hex);
    else if (decoder->out)
        show_run(decoder, &messages, all,
                 protocol == NETLINK_ROUTE ? AS(routing_type) : AS(control_type));
}
