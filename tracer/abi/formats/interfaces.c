/* Network interfaces, and the requests of ioctl about them. */
#include "tracer/abi/formats/formats.h"

enum {
    SIOCGIFNAME = 0x8910,
    SIOCGIFINDEX = 0x8933,
    SIOCGIFFLAGS = 0x8913,
    SIOCSIFFLAGS = 0x8914,
    SIOCGIFADDR = 0x8915,
    SIOCGIFDSTADDR = 0x8917,
    SIOCGIFBRDADDR = 0x8919,
    SIOCGIFNETMASK = 0x891b,
    SIOCGIFMTU = 0x8921,
    SIOCGIFMETRIC = 0x891d,
    SIOCGIFTXQLEN = 0x8942,
    SIOCGIFHWADDR = 0x8927,
    SIOCSIFADDR = 0x8916,
    SIOCSIFDSTADDR = 0x8918,
    SIOCSIFBRDADDR = 0x891a,
    SIOCSIFNETMASK = 0x891c,
    SIOCSIFMETRIC = 0x891e,
    SIOCSIFMTU = 0x8922,
    SIOCSIFNAME = 0x8923,
    SIOCSIFHWADDR = 0x8924,
    SIOCSIFTXQLEN = 0x8943
};

const struct format hardware_format = {CHOICE(
    "ARPHRD_???", N(ARPHRD_NETROM, 0), N(ARPHRD_ETHER, 1), N(ARPHRD_EETHER, 2), N(ARPHRD_AX25, 3),
    N(ARPHRD_PRONET, 4), N(ARPHRD_CHAOS, 5), N(ARPHRD_IEEE802, 6), N(ARPHRD_ARCNET, 7),
    N(ARPHRD_APPLETLK, 8), N(ARPHRD_DLCI, 15), N(ARPHRD_ATM, 19), N(ARPHRD_METRICOM, 23),
    N(ARPHRD_IEEE1394, 24), N(ARPHRD_EUI64, 27), N(ARPHRD_INFINIBAND, 32), N(ARPHRD_SLIP, 256),
    N(ARPHRD_CSLIP, 257), N(ARPHRD_SLIP6, 258), N(ARPHRD_CSLIP6, 259), N(ARPHRD_RSRVD, 260),
    N(ARPHRD_ADAPT, 264), N(ARPHRD_ROSE, 270), N(ARPHRD_X25, 271), N(ARPHRD_HWX25, 272),
    N(ARPHRD_CAN, 280), N(ARPHRD_MCTP, 290), N(ARPHRD_PPP, 512), N(ARPHRD_CISCO, 513),
    N(ARPHRD_LAPB, 516), N(ARPHRD_DDCMP, 517), N(ARPHRD_RAWHDLC, 518), N(ARPHRD_RAWIP, 519),
    N(ARPHRD_TUNNEL, 0x300), N(ARPHRD_TUNNEL6, 0x301), N(ARPHRD_FRAD, 0x302), N(ARPHRD_SKIP, 0x303),
    N(ARPHRD_LOOPBACK, 0x304), N(ARPHRD_LOCALTLK, 0x305), N(ARPHRD_FDDI, 0x306),
    N(ARPHRD_BIF, 0x307), N(ARPHRD_SIT, 0x308), N(ARPHRD_IPDDP, 0x309), N(ARPHRD_IPGRE, 0x30a),
    N(ARPHRD_PIMREG, 0x30b), N(ARPHRD_HIPPI, 0x30c), N(ARPHRD_ASH, 0x30d), N(ARPHRD_ECONET, 0x30e),
    N(ARPHRD_IRDA, 0x30f), N(ARPHRD_FCPP, 0x310), N(ARPHRD_FCAL, 0x311), N(ARPHRD_FCPL, 0x312),
    N(ARPHRD_FCFABRIC, 0x313), N(ARPHRD_IEEE802_TR, 0x320), N(ARPHRD_IEEE80211, 0x321),
    N(ARPHRD_IEEE80211_PRISM, 0x322), N(ARPHRD_IEEE80211_RADIOTAP, 0x323),
    N(ARPHRD_IEEE802154, 0x324), N(ARPHRD_IEEE802154_MONITOR, 0x325), N(ARPHRD_PHONET, 0x334),
    N(ARPHRD_PHONET_PIPE, 0x335), N(ARPHRD_CAIF, 0x336), N(ARPHRD_IP6GRE, 0x337),
    N(ARPHRD_NETLINK, 0x338), N(ARPHRD_6LOWPAN, 0x339), N(ARPHRD_VSOCKMON, 0x33a),
    N(ARPHRD_VOID, 0xffff), N(ARPHRD_NONE, 0xfffe))};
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
    SETTING(SIOCGIFHWADDR, ifr_hwaddr, 16, AS(hardware_address)),
    SETTING(SIOCSIFADDR, ifr_addr, 16, AS(sockaddr)),
    SETTING(SIOCSIFDSTADDR, ifr_dstaddr, 16, AS(sockaddr)),
    SETTING(SIOCSIFBRDADDR, ifr_broadaddr, 16, AS(sockaddr)),
    SETTING(SIOCSIFNETMASK, ifr_netmask, 16, AS(sockaddr)),
    SETTING(SIOCSIFMETRIC, ifr_metric, 4, AS(signed)), SETTING(SIOCSIFMTU, ifr_mtu, 4, AS(signed)),
    SETTING(SIOCSIFNAME, ifr_newname, 16, AS(text)),
    SETTING(SIOCSIFHWADDR, ifr_hwaddr, 16, AS(hardware_address)),
    SETTING(SIOCSIFTXQLEN, ifr_qlen, 4, AS(signed)))};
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
    if (strncmp(known->text, "SIOCG", strlen("SIOCG")) == 0)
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
