/* Socket addresses. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

enum { MAX_ADDRESS_SIZE = sizeof(struct sockaddr_storage) };

/* A number of two or four bytes in the network's order. */
static void spell_swapped(struct decoder *decoder, struct datum datum)
{
    uint32_t number = (uint32_t)number_in(datum);
    print_notation(decoder->out, datum.size == 2 ? "htons(" : "htonl(");
    print_unsigned(decoder->out, datum.size == 2 ? ntohs((uint16_t)number) : ntohl(number));
    print_notation(decoder->out, ")");
}

static void put_host(struct decoder *decoder, struct datum datum, const char *ending)
{
    char text[INET6_ADDRSTRLEN];
    bool is_ipv6 = datum.size == sizeof(struct in6_addr);
    inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, datum.bytes, text, sizeof text);
    print_notation(decoder->out, is_ipv6 ? "inet_pton(AF_INET6, " : "inet_addr(");
    show_quoted(decoder, text, strlen(text), false);
    print_notation(decoder->out, ending);
}

static void spell_ip(struct decoder *decoder, struct datum datum)
{
    put_host(decoder, datum, ")");
}

void show_ip6_member(struct decoder *decoder, const char *name, const uint8_t *address)
{
    char ending[32];
    snprintf(ending, sizeof ending, ", &%s)", name);
    if (decoder->style->constants == CONSTANTS_NAMED) {
        put_host(decoder, datum_at(address, 0, sizeof(struct in6_addr)), ending);
        return;
    }
    print_notation(decoder->out, name);
    print_notation(decoder->out, "=");
    show_datum(decoder, AS(ip), datum_at(address, 0, sizeof(struct in6_addr)));
}

static void show_sin6_addr(struct decoder *decoder, struct datum datum)
{
    show_ip6_member(decoder, "sin6_addr", datum.bytes);
}

static void show_groups(struct decoder *decoder, struct datum datum)
{
    print_format(decoder->out, VALUE_SYMBOLS, "%#08x", (unsigned)number_in(datum));
}

/* Only an address that is local to a link has an interface for its scope. */
static void show_scope(struct decoder *decoder, struct datum datum)
{
    const uint8_t *host = datum.record + 8;
    bool on_link =
        (host[0] == 0xfe && (host[1] & 0xc0) == 0x80) || (host[0] == 0xff && (host[1] & 15) == 2);
    show_datum(decoder, on_link ? AS(interface) : AS(unsigned), datum);
}

const struct format ip_format = {SPELLED_BY(spell_ip, RADIX_BYTES)};
static const struct format swapped_format = {SPELLED_BY(spell_swapped, RADIX_BYTES)};

/* Loopback is the first interface everywhere; other names belong to the traced machine. */
const struct format interface_format = {
    CHOICE_OR(AS(unsigned), SPELLED("if_nametoindex(\"lo\")", 1)), .radix = RADIX_UNSIGNED};

const struct format inet_address_format = {
    STRUCTURE(16, 16, FIELD(sin_port, 2, 2, swapped), FIELD(sin_addr, 4, 4, ip))};
const struct format inet6_address_format = {
    STRUCTURE(28, 28, FIELD(sin6_port, 2, 2, swapped), FIELD(sin6_flowinfo, 4, 4, swapped),
              MEMBER(sin6_addr, AT(8, 16), ANONYMOUS(CUSTOM(show_sin6_addr, 0)), UNLABELLED),
              MEMBER(sin6_scope_id, AT(24, 4), ANONYMOUS(CUSTOM(show_scope, 0)), .since = 24)),
    .mask = 24};
const struct format netlink_address_format = {
    STRUCTURE(12, 12, FIELD(nl_pad, 2, 2, hex, UNLESS_ZERO), FIELD(nl_pid, 4, 4, pid),
              MEMBER(nl_groups, AT(8, 4), ANONYMOUS(CUSTOM(show_groups, 0))))};

static const struct format ethernet_type_format = {CHOICE(
    "ETH_P_???", N(ETH_P_802_3_MIN, 0x600), N(ETH_P_LOOP, 96), N(ETH_P_PUP, 512),
    N(ETH_P_PUPAT, 513), N(ETH_P_TSN, 0x22f0), N(ETH_P_ERSPAN2, 0x22eb), N(ETH_P_IP, 0x800),
    N(ETH_P_X25, 0x805), N(ETH_P_ARP, 0x806), N(ETH_P_BPQ, 0x8ff), N(ETH_P_IEEEPUP, 0xa00),
    N(ETH_P_IEEEPUPAT, 0xa01), N(ETH_P_BATMAN, 0x4305), N(ETH_P_DEC, 0x6000),
    N(ETH_P_DNA_DL, 0x6001), N(ETH_P_DNA_RC, 0x6002), N(ETH_P_DNA_RT, 0x6003), N(ETH_P_LAT, 0x6004),
    N(ETH_P_DIAG, 0x6005), N(ETH_P_CUST, 0x6006), N(ETH_P_SCA, 0x6007), N(ETH_P_TEB, 0x6558),
    N(ETH_P_RARP, 0x8035), N(ETH_P_ATALK, 0x809b), N(ETH_P_AARP, 0x80f3), N(ETH_P_8021Q, 0x8100),
    N(ETH_P_ERSPAN, 0x88be), N(ETH_P_IPX, 0x8137), N(ETH_P_IPV6, 0x86dd), N(ETH_P_PAUSE, 0x8808),
    N(ETH_P_SLOW, 0x8809), N(ETH_P_WCCP, 0x883e), N(ETH_P_MPLS_UC, 0x8847),
    N(ETH_P_MPLS_MC, 0x8848), N(ETH_P_ATMMPOA, 0x884c), N(ETH_P_PPP_DISC, 0x8863),
    N(ETH_P_PPP_SES, 0x8864), N(ETH_P_LINK_CTL, 0x886c), N(ETH_P_ATMFATE, 0x8884),
    N(ETH_P_PAE, 0x888e), N(ETH_P_PROFINET, 0x8892), N(ETH_P_REALTEK, 0x8899), N(ETH_P_AOE, 0x88a2),
    N(ETH_P_ETHERCAT, 0x88a4), N(ETH_P_8021AD, 0x88a8), N(ETH_P_802_EX1, 0x88b5),
    N(ETH_P_PREAUTH, 0x88c7), N(ETH_P_TIPC, 0x88ca), N(ETH_P_LLDP, 0x88cc), N(ETH_P_MRP, 0x88e3),
    N(ETH_P_MACSEC, 0x88e5), N(ETH_P_8021AH, 0x88e7), N(ETH_P_MVRP, 0x88f5), N(ETH_P_1588, 0x88f7),
    N(ETH_P_NCSI, 0x88f8), N(ETH_P_PRP, 0x88fb), N(ETH_P_CFM, 0x8902), N(ETH_P_FCOE, 0x8906),
    N(ETH_P_IBOE, 0x8915), N(ETH_P_TDLS, 0x890d), N(ETH_P_FIP, 0x8914), N(ETH_P_80221, 0x8917),
    N(ETH_P_HSR, 0x892f), N(ETH_P_NSH, 0x894f), N(ETH_P_LOOPBACK, 0x9000), N(ETH_P_QINQ1, 0x9100),
    N(ETH_P_QINQ2, 0x9200), N(ETH_P_QINQ3, 0x9300), N(ETH_P_EDSA, 0xdada),
    N(ETH_P_DSA_8021Q, 0xdadb), N(ETH_P_DSA_A5PSW, 0xe001), N(ETH_P_IFE, 0xed3e),
    N(ETH_P_AF_IUCV, 0xfbfb), N(ETH_P_802_3, 1), N(ETH_P_AX25, 2), N(ETH_P_ALL, 3),
    N(ETH_P_802_2, 4), N(ETH_P_SNAP, 5), N(ETH_P_DDCMP, 6), N(ETH_P_WAN_PPP, 7), N(ETH_P_PPP_MP, 8),
    N(ETH_P_LOCALTALK, 9), N(ETH_P_CAN, 12), N(ETH_P_CANFD, 13), N(ETH_P_CANXL, 14),
    N(ETH_P_PPPTALK, 16), N(ETH_P_TR_802_2, 17), N(ETH_P_MOBITEX, 21), N(ETH_P_CONTROL, 22),
    N(ETH_P_IRDA, 23), N(ETH_P_ECONET, 24), N(ETH_P_HDLC, 25), N(ETH_P_ARCNET, 26),
    N(ETH_P_DSA, 27), N(ETH_P_TRAILER, 28), N(ETH_P_PHONET, 245), N(ETH_P_IEEE802154, 246),
    N(ETH_P_CAIF, 247), N(ETH_P_XDSA, 248), N(ETH_P_MAP, 249), N(ETH_P_MCTP, 250))};

void spell_ethernet_protocol(struct decoder *decoder, struct datum datum)
{
    print_symbols(decoder->out, "htons(");
    show_number(decoder, AS(ethernet_type), ntohs((uint16_t)number_in(datum)));
    print_symbols(decoder->out, ")");
}

static void show_link_bytes(struct decoder *decoder, struct datum datum)
{
    enum { OFFSET = 12 };
    size_t length = datum.record[OFFSET - 1], room = decoder->given_size - OFFSET;
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < smaller(length, room); i++) {
        print_item(decoder->out);
        print_format(decoder->out, VALUE_SYMBOLS, "%#02x", datum.bytes[i]);
    }
    if (length > room)
        print_more(decoder->out);
    print_end(decoder->out);
}

static const struct format packet_type_format = {
    CHOICE("PACKET_???", N(PACKET_HOST, 0), N(PACKET_BROADCAST, 1), N(PACKET_MULTICAST, 2),
           N(PACKET_OTHERHOST, 3), N(PACKET_OUTGOING, 4), N(PACKET_LOOPBACK, 5), N(PACKET_USER, 6),
           N(PACKET_KERNEL, 7))};
const struct format packet_address_format = {STRUCTURE(
    20, 20,
    MEMBER(sll_protocol, AT(2, 2), ANONYMOUS(SPELLED_BY(spell_ethernet_protocol, RADIX_BYTES))),
    FIELD(sll_ifindex, 4, 4, interface), FIELD(sll_hatype, 8, 2, hardware),
    FIELD(sll_pkttype, 10, 1, packet_type), FIELD(sll_halen, 11, 1, unsigned),
    MEMBER(sll_addr, AT(12, 8), ANONYMOUS(CUSTOM(show_link_bytes, 0)), .needs = 0xff000000,
           .needs_at = 8))};

static const struct format context_id_format = {
    CHOICE(NULL, N(VMADDR_CID_ANY, 0xffffffff), N(VMADDR_CID_HYPERVISOR, 0), N(VMADDR_CID_LOCAL, 1),
           N(VMADDR_CID_HOST, 2))};
static const struct format vsock_port_format = {CHOICE(NULL, N(VMADDR_PORT_ANY, 0xffffffff))};
static const struct format vsock_flags_format = {
    FLAGS("VMADDR_FLAG_???", N(VMADDR_FLAG_TO_HOST, 1))};
const struct format vsock_address_format = {
    STRUCTURE(16, 16, FIELD(svm_reserved1, 2, 2, hex, UNLESS_ZERO),
              FIELD(svm_cid, 8, 4, context_id), FIELD(svm_port, 4, 4, vsock_port),
              FIELD(svm_flags, 12, 1, vsock_flags), FIELD(svm_zero, 13, 3, bytes, UNLESS_ZERO))};

/* A name that starts with a NUL is abstract, and runs to the end of the address. */
static void show_local_name(struct decoder *decoder, const uint8_t *name, size_t size)
{
    const char *text = (const char *)name + !name[0];
    print_field(decoder->out, "sun_path");
    print_value(decoder->out, &(struct value){VALUE_STRING, .text = text,
                                              .size = name[0] ? strnlen(text, size) : size - 1,
                                              .hex = decoder->style->hex, .abstract = !name[0]});
}

/* A body that may lack its last members has its least size in `mask`. */
static void show_sockaddr(struct decoder *decoder, struct datum datum)
{
    enum { LOCAL_NAME_SIZE = 108 };
    uint8_t whole[MAX_ADDRESS_SIZE] = {0};
    datum.size = smaller(datum.size, sizeof whole);
    memcpy(whole, datum.bytes, datum.size);
    const struct name *family = find_name(AS(family), load(whole, 2));
    const struct format *body = family && family->operands ? family->operands[2] : NULL;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "sa_family", AS(family), load(whole, 2));
    if (datum.size > 2 && load(whole, 2) == AF_UNIX) {
        show_local_name(decoder, whole + 2, smaller(datum.size - 2, LOCAL_NAME_SIZE));
    } else if (body && datum.size >= (body->mask ? body->mask : size_of(decoder, body))) {
        decoder->given_size = datum.size;
        show_members(decoder, body, datum_at(whole, 0, sizeof whole));
    } else if (datum.size > 2) {
        print_field(decoder->out, "sa_data");
        show_quoted(decoder, whole + 2, datum.size - 2, false);
    }
    print_end(decoder->out);
}

const struct format sockaddr_format = {CUSTOM(show_sockaddr, 0), SIZE(2, 2)};

void show_sockaddr_at(struct decoder *decoder, uint64_t address, int size)
{
    size_t wanted = size < 2 ? 0 : smaller((size_t)size, MAX_ADDRESS_SIZE);
    const uint8_t *bytes = peek_or_show_address(decoder, address, wanted);
    if (bytes)
        show_sockaddr(decoder, datum_at(bytes, 0, wanted));
}

struct lengths peek_lengths(struct decoder *decoder, uint64_t address)
{
    struct lengths lengths = {0};
    decoder->now = ON_ENTRY;
    const uint8_t *before = peek_all(decoder, address, 4);
    const uint8_t *after = await_exit(decoder) ? peek_all(decoder, address, 4) : NULL;
    if (before)
        lengths = (struct lengths){.known = true, .room = (int)load(before, 4)};
    lengths.needed = after ? (int)load(after, 4) : lengths.room;
    lengths.filled = !after ? 0 : lengths.needed < lengths.room ? lengths.needed : lengths.room;
    return lengths;
}

static void show_sockaddr_in(struct decoder *decoder, struct datum datum)
{
    show_sockaddr_at(decoder, number_in(datum), (int)argument(decoder, decoder->slot + 1));
}

static void show_sockaddr_out(struct decoder *decoder, struct datum datum)
{
    show_sockaddr_at(decoder, number_in(datum),
                     peek_lengths(decoder, argument(decoder, decoder->slot + 1)).filled);
}

static void show_address_length(struct decoder *decoder, struct datum datum)
{
    struct lengths lengths = peek_lengths(decoder, number_in(datum));
    if (!lengths.known ||
        (decoder->event->call != CALL_getsockopt && !argument(decoder, decoder->slot - 1))) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    print_begin(decoder->out, COMPOUND_ARRAY);
    print_item(decoder->out);
    show_change(decoder, lengths.room, lengths.needed);
    print_end(decoder->out);
}

const struct format sockaddr_in_format = {CUSTOM(show_sockaddr_in, ON_ENTRY)};
const struct format sockaddr_out_format = {CUSTOM(show_sockaddr_out, ON_ENTRY | ON_EXIT)};
const struct format address_length_format = {CUSTOM(show_address_length, ON_ENTRY | ON_EXIT)};
