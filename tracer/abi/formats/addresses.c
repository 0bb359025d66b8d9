/* Socket addresses and network interfaces. */
#include <arpa/inet.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

enum { MAX_ADDRESS_SIZE = sizeof(struct sockaddr_storage) };

/* A number of two or four bytes in the network's order. */
static void show_swapped(struct decoder *decoder, struct datum datum)
{
    uint32_t number = (uint32_t)number_in(datum);
    print_notation(decoder->out, datum.size == 2 ? "htons(" : "htonl(");
    print_unsigned(decoder->out, datum.size == 2 ? ntohs((uint16_t)number) : ntohl(number));
    print_notation(decoder->out, ")");
}

void show_host(struct decoder *decoder, int family, const uint8_t *bytes, const char *ending)
{
    char text[INET6_ADDRSTRLEN];
    inet_ntop(family, bytes, text, sizeof text);
    print_notation(decoder->out, family == AF_INET ? "inet_addr(" : "inet_pton(AF_INET6, ");
    show_quoted(decoder, text, strlen(text), false);
    print_notation(decoder->out, ending);
}

static void show_ip(struct decoder *decoder, struct datum datum)
{
    bool is_ipv6 = datum.size == sizeof(struct in6_addr);
    show_host(decoder, is_ipv6 ? AF_INET6 : AF_INET, datum.bytes, is_ipv6 ? ", &sin6_addr)" : ")");
}

static void show_groups(struct decoder *decoder, struct datum datum)
{
    print_format(decoder->out, VALUE_SYMBOLS, "%#08x", (unsigned)number_in(datum));
}

const struct format ip_format = {CUSTOM(show_ip, 0)};
static const struct format swapped_format = {CUSTOM(show_swapped, 0)};

/* Loopback is the first interface everywhere; other names belong to the traced machine. */
const struct format interface_format = {
    CHOICE_OR(AS(unsigned), SPELLED("if_nametoindex(\"lo\")", 1))};

static const struct format inet_format = {
    STRUCTURE(16, 16, MEMBER(sin_port, AT(2, 2), AS(swapped)), MEMBER(sin_addr, AT(4, 4), AS(ip)))};
static const struct format inet6_format = {STRUCTURE(
    24, 24, MEMBER(sin6_port, AT(2, 2), AS(swapped)), MEMBER(sin6_flowinfo, AT(4, 4), AS(swapped)),
    MEMBER(sin6_addr, AT(8, 16), AS(ip), UNLABELLED),
    MEMBER(sin6_scope_id, AT(24, 4), AS(unsigned)))};
static const struct format netlink_format = {
    STRUCTURE(12, 12, MEMBER(nl_pid, AT(4, 4), AS(signed)),
              MEMBER(nl_groups, AT(8, 4), ANONYMOUS(CUSTOM(show_groups, 0))))};

/* A name that starts with a NUL is abstract, and runs to the end of the address. */
static void show_local_name(struct decoder *decoder, const uint8_t *name, size_t size)
{
    const char *text = (const char *)name + !name[0];
    print_field(decoder->out, "sun_path");
    print_value(decoder->out, &(struct value){VALUE_STRING, .text = text,
                                              .size = name[0] ? strnlen(text, size) : size - 1,
                                              .hex = decoder->style->hex, .abstract = !name[0]});
}

static void show_sockaddr(struct decoder *decoder, struct datum datum)
{
    enum { LOCAL_NAME_SIZE = 108 };
    uint64_t family = load(datum.bytes, 2);
    const struct format *body = family == AF_INET      ? AS(inet)
                                : family == AF_INET6   ? AS(inet6)
                                : family == AF_NETLINK ? AS(netlink)
                                                       : NULL;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "sa_family", AS(family), family);
    if (datum.size > 2) {
        if (family == AF_UNIX) {
            show_local_name(decoder, datum.bytes + 2, smaller(datum.size - 2, LOCAL_NAME_SIZE));
        } else if (body && datum.size >= size_of(decoder, body)) {
            show_members(decoder, body, datum);
        } else {
            print_field(decoder->out, "sa_data");
            show_quoted(decoder, datum.bytes + 2, datum.size - 2, false);
        }
    }
    print_end(decoder->out);
}

static const struct format sockaddr_format = {CUSTOM(show_sockaddr, 0)};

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
    if (!lengths.known) {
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

const struct format hardware_format = {
    CHOICE("ARPHRD_???", N(ARPHRD_NETROM, 0), N(ARPHRD_ETHER, 1), N(ARPHRD_PPP, 512),
           N(ARPHRD_TUNNEL, 0x300), N(ARPHRD_TUNNEL6, 0x301), N(ARPHRD_LOOPBACK, 0x304),
           N(ARPHRD_SIT, 0x308), N(ARPHRD_IPGRE, 0x30a), N(ARPHRD_INFINIBAND, 32),
           N(ARPHRD_IEEE80211, 0x321), N(ARPHRD_NONE, 0xfffe), N(ARPHRD_VOID, 0xffff))};
const struct format interface_flags_format = {
    FLAGS("IFF_???", N(IFF_UP, 1), N(IFF_BROADCAST, 2), N(IFF_DEBUG, 4), N(IFF_LOOPBACK, 8),
          N(IFF_POINTOPOINT, 0x10), N(IFF_NOTRAILERS, 0x20), N(IFF_RUNNING, 0x40),
          N(IFF_NOARP, 0x80), N(IFF_PROMISC, 0x100), N(IFF_ALLMULTI, 0x200), N(IFF_MASTER, 0x400),
          N(IFF_SLAVE, 0x800), N(IFF_MULTICAST, 0x1000), N(IFF_PORTSEL, 0x2000),
          N(IFF_AUTOMEDIA, 0x4000), N(IFF_DYNAMIC, 0x8000), N(IFF_LOWER_UP, 0x10000),
          N(IFF_DORMANT, 0x20000), N(IFF_ECHO, 0x40000))};

static void show_link_address(struct decoder *decoder, struct datum datum)
{
    for (size_t i = 0; i < datum.size; i++)
        print_format(decoder->out, VALUE_SYMBOLS, i ? ":%02x" : "%02x", datum.bytes[i]);
}

const struct format link_address_format = {CUSTOM(show_link_address, 0)};

static const struct format hardware_address_format = {
    STRUCTURE(16, 16, MEMBER(sa_family, AT(0, 2), AS(hardware)),
              MEMBER(sa_data, AT(2, 6), AS(link_address)))};

// clang-format off
#define SETTING(request, label, size, format) \
    {request, #request, OPERANDS(ANONYMOUS(STRUCTURE(40, 32, {#label, AT(16, size), format, .rule = ALWAYS}))), false}
// clang-format on

static const struct format settings_format = {CHOICE(
    NULL, SETTING(SIOCGIFNAME, ifr_ifindex, 4, AS(signed)),
    SETTING(SIOCGIFINDEX, ifr_ifindex, 4, AS(signed)),
    SETTING(SIOCGIFFLAGS, ifr_flags, 2, AS(interface_flags)),
    SETTING(SIOCSIFFLAGS, ifr_flags, 2, AS(interface_flags)),
    SETTING(SIOCGIFADDR, ifr_addr, 16, AS(sockaddr)),
    SETTING(SIOCGIFDSTADDR, ifr_dstaddr, 16, AS(sockaddr)),
    SETTING(SIOCGIFBRDADDR, ifr_broadaddr, 16, AS(sockaddr)),
    SETTING(SIOCGIFNETMASK, ifr_netmask, 16, AS(sockaddr)),
    SETTING(SIOCGIFMTU, ifr_mtu, 4, AS(signed)), SETTING(SIOCGIFMETRIC, ifr_metric, 4, AS(signed)),
    SETTING(SIOCGIFTXQLEN, ifr_qlen, 4, AS(signed)),
    SETTING(SIOCGIFHWADDR, ifr_hwaddr, 16, AS(hardware_address)))};
static const struct format interface_name_format = {
    STRUCTURE(40, 32, MEMBER(ifr_name, AT(0, 16), AS(text)))};
static const struct format listed_interface_format = {STRUCTURE(
    40, 32, MEMBER(ifr_name, AT(0, 16), AS(text)), MEMBER(ifr_addr, AT(16, 16), AS(sockaddr)))};

/* A request gives the name and gets or sets one setting; SIOCGIFNAME goes the other way. */
static void show_interface_request(struct decoder *decoder, struct datum datum)
{
    uint64_t request = argument(decoder, 1);
    size_t size = size_of(decoder, AS(interface_name));
    const struct name *known = find_name(AS(settings), request);
    const uint8_t *bytes = peek_all(decoder, number_in(datum), size);
    if (!known || !bytes) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    const struct format *setting = known->operands[0];
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, request == SIOCGIFNAME ? setting : AS(interface_name),
                 datum_at(bytes, 0, size));
    if (request != SIOCSIFFLAGS)
        bytes = await_exit(decoder) ? peek_all(decoder, number_in(datum), size) : NULL;
    if (bytes)
        show_members(decoder, request == SIOCGIFNAME ? AS(interface_name) : setting,
                     datum_at(bytes, 0, size));
    print_end(decoder->out);
}

static void put_list_size(struct decoder *decoder, int bytes)
{
    int each = (int)size_of(decoder, AS(listed_interface));
    print_signed(decoder->out, bytes);
    if (bytes > 0 && bytes % each == 0)
        print_format(decoder->out, VALUE_COMMENT, "%d * sizeof(struct ifreq)", bytes / each);
}

static void show_interface_list(struct decoder *decoder, struct datum datum)
{
    const uint8_t *list = peek_or_show_address(decoder, number_in(datum), 2 * word_size(decoder));
    if (!list)
        return;
    bool only_asks_size = !load_word(decoder, list, 1);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    print_field(decoder->out, "ifc_len");
    if (!only_asks_size)
        put_list_size(decoder, (int)load(list, 4));
    const uint8_t *filled = await_exit(decoder) ? peek_all(decoder, number_in(datum), 4) : NULL;
    if (only_asks_size) {
        put_list_size(decoder, (int)load(filled ? filled : list, 4));
    } else if (filled && load(filled, 4) != load(list, 4)) {
        print_changed(decoder->out);
        put_list_size(decoder, (int)load(filled, 4));
    }
    print_field(decoder->out, "ifc_buf");
    if (filled)
        show_vector(decoder, AS(listed_interface), load_word(decoder, list, 1),
                    load(filled, 4) / size_of(decoder, AS(listed_interface)));
    else
        print_address(decoder->out, load_word(decoder, list, 1));
    print_end(decoder->out);
}

const struct format interface_request_format = {CUSTOM(show_interface_request, ON_ENTRY | ON_EXIT)};
const struct format interface_list_format = {CUSTOM(show_interface_list, ON_ENTRY | ON_EXIT)};
