/* Making sockets, and their options. */
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

static const struct format ip_protocol_format = {CHOICE(
    "IPPROTO_???", N(IPPROTO_IP, 0), N(IPPROTO_ICMP, 1), N(IPPROTO_IGMP, 2), N(IPPROTO_IPIP, 4),
    N(IPPROTO_TCP, 6), N(IPPROTO_EGP, 8), N(IPPROTO_PUP, 12), N(IPPROTO_UDP, 17),
    N(IPPROTO_IDP, 22), N(IPPROTO_TP, 29), N(IPPROTO_DCCP, 33), N(IPPROTO_IPV6, 41),
    N(IPPROTO_ROUTING, 43), N(IPPROTO_FRAGMENT, 44), N(IPPROTO_RSVP, 46), N(IPPROTO_GRE, 47),
    N(IPPROTO_ESP, 50), N(IPPROTO_AH, 51), N(IPPROTO_ICMPV6, 58), N(IPPROTO_NONE, 59),
    N(IPPROTO_DSTOPTS, 60), N(IPPROTO_MTP, 92), N(IPPROTO_ENCAP, 98), N(IPPROTO_PIM, 103),
    N(IPPROTO_COMP, 108), N(IPPROTO_SCTP, 132), N(IPPROTO_UDPLITE, 136), N(IPPROTO_MPLS, 137),
    N(IPPROTO_RAW, 255), N(IPPROTO_MPTCP, 262))};
static const struct format netlink_protocol_format = {CHOICE(
    "NETLINK_???", N(NETLINK_ROUTE, 0), N(NETLINK_UNUSED, 1), N(NETLINK_USERSOCK, 2),
    N(NETLINK_FIREWALL, 3), N(NETLINK_SOCK_DIAG, 4), N(NETLINK_NFLOG, 5), N(NETLINK_XFRM, 6),
    N(NETLINK_SELINUX, 7), N(NETLINK_ISCSI, 8), N(NETLINK_AUDIT, 9), N(NETLINK_FIB_LOOKUP, 10),
    N(NETLINK_CONNECTOR, 11), N(NETLINK_NETFILTER, 12), N(NETLINK_KOBJECT_UEVENT, 15),
    N(NETLINK_GENERIC, 16), N(NETLINK_RDMA, 20), N(NETLINK_CRYPTO, 21))};

const struct format family_format = {CHOICE(
    "AF_???", N(AF_UNSPEC, 0), N(AF_UNIX, 1), TAKES(AF_INET, 2, AS(ip_protocol)),
    TAKES(AF_INET6, 10, AS(ip_protocol)), TAKES(AF_NETLINK, 16, AS(netlink_protocol)),
    N(AF_AX25, 3), N(AF_IPX, 4), N(AF_APPLETALK, 5), N(AF_NETROM, 6), N(AF_BRIDGE, 7),
    N(AF_ATMPVC, 8), N(AF_X25, 9), N(AF_ROSE, 11), N(AF_DECnet, 12), N(AF_NETBEUI, 13),
    N(AF_SECURITY, 14), N(AF_KEY, 15), N(AF_PACKET, 17), N(AF_ASH, 18), N(AF_ECONET, 19),
    N(AF_ATMSVC, 20), N(AF_RDS, 21), N(AF_SNA, 22), N(AF_IRDA, 23), N(AF_PPPOX, 24),
    N(AF_WANPIPE, 25), N(AF_LLC, 26), N(AF_IB, 27), N(AF_MPLS, 28), N(AF_CAN, 29), N(AF_TIPC, 30),
    N(AF_BLUETOOTH, 31), N(AF_IUCV, 32), N(AF_RXRPC, 33), N(AF_ISDN, 34), N(AF_PHONET, 35),
    N(AF_IEEE802154, 36), N(AF_CAIF, 37), N(AF_ALG, 38), N(AF_NFC, 39), N(AF_VSOCK, 40),
    N(AF_KCM, 41), N(AF_QIPCRTR, 42), N(AF_SMC, 43), N(AF_XDP, 44), N(AF_MCTP, 45))};
const struct format protocol_format = {OPERAND(1, AS(family), 0, AS(unsigned))};

static const struct format socket_kind_format = {
    CHOICE("SOCK_???", N(SOCK_STREAM, 1), N(SOCK_DGRAM, 2), N(SOCK_RAW, 3), N(SOCK_RDM, 4),
           N(SOCK_SEQPACKET, 5), N(SOCK_DCCP, 6), N(SOCK_PACKET, 10))};
static const struct format typed_socket_format = {
    FLAGS_AFTER(AS(socket_kind), 0xf, N(SOCK_CLOEXEC, 0x80000), N(SOCK_NONBLOCK, 0x800))};

static void show_socket_type(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder,
               find_name(AS(socket_kind), number_in(datum) & 0xf) ? AS(typed_socket)
                                                                  : AS(socket_flags),
               datum);
}

const struct format socket_type_format = {CUSTOM(show_socket_type, 0), .target = AS(typed_socket)};
const struct format socket_flags_format = {
    FLAGS("SOCK_???", N(SOCK_CLOEXEC, 0x80000), N(SOCK_NONBLOCK, 0x800))};
const struct format socket_call_format = {
    CHOICE_OR(AS(signed), N(SYS_SOCKET, 1), N(SYS_BIND, 2), N(SYS_CONNECT, 3), N(SYS_LISTEN, 4),
              N(SYS_ACCEPT, 5), N(SYS_GETSOCKNAME, 6), N(SYS_GETPEERNAME, 7), N(SYS_SOCKETPAIR, 8),
              N(SYS_SEND, 9), N(SYS_RECV, 10), N(SYS_SENDTO, 11), N(SYS_RECVFROM, 12),
              N(SYS_SHUTDOWN, 13), N(SYS_SETSOCKOPT, 14), N(SYS_GETSOCKOPT, 15), N(SYS_SENDMSG, 16),
              N(SYS_RECVMSG, 17), N(SYS_ACCEPT4, 18), N(SYS_RECVMMSG, 19), N(SYS_SENDMMSG, 20))};
const struct format shutdown_format = {
    CHOICE("SHUT_???", N(SHUT_RD, 0), N(SHUT_WR, 1), N(SHUT_RDWR, 2))};

static void show_pending_error(struct decoder *decoder, struct datum datum)
{
    const char *name = errno_name((int)signed_in(datum));
    if (name)
        print_constant(decoder->out, name);
    else
        print_signed(decoder->out, signed_in(datum));
}

static const struct format pending_error_format = {
    BOXED(ANONYMOUS(CUSTOM(show_pending_error, 0)), 4, 4)};

static const struct format linger_format = {
    STRUCTURE(8, 8, MEMBER(l_onoff, AT(0, 4), AS(signed)), MEMBER(l_linger, AT(4, 4), AS(signed)))};
const struct format credentials_format = {STRUCTURE(12, 12, MEMBER(pid, AT(0, 4), AS(pid)),
                                                    MEMBER(uid, AT(4, 4), AS(uid)),
                                                    MEMBER(gid, AT(8, 4), AS(uid)))};
static const struct format membership_format = {STRUCTURE(
    8, 8, MEMBER(imr_multiaddr, AT(0, 4), AS(ip)), MEMBER(imr_interface, AT(4, 4), AS(ip)))};

static const struct format socket_options_format = {CHOICE(
    "SO_???", N(SO_DEBUG, 1), N(SO_REUSEADDR, 2), N(SO_TYPE, 3),
    TAKES(SO_ERROR, 4, AS(pending_error)), N(SO_DONTROUTE, 5), N(SO_BROADCAST, 6), N(SO_SNDBUF, 7),
    N(SO_RCVBUF, 8), N(SO_KEEPALIVE, 9), N(SO_OOBINLINE, 10), N(SO_NO_CHECK, 11),
    N(SO_PRIORITY, 12), TAKES(SO_LINGER, 13, AS(linger)), N(SO_BSDCOMPAT, 14), N(SO_REUSEPORT, 15),
    N(SO_PASSCRED, 16), TAKES(SO_PEERCRED, 17, AS(credentials)), N(SO_RCVLOWAT, 18),
    N(SO_SNDLOWAT, 19), N(SO_RCVTIMEO_OLD, 20), N(SO_SNDTIMEO_OLD, 21), N(SO_BINDTODEVICE, 25),
    TAKES(SO_ATTACH_FILTER, 26, AS(filter_program)), N(SO_DETACH_FILTER, 27), N(SO_PEERNAME, 28),
    N(SO_TIMESTAMP_OLD, 29), N(SO_ACCEPTCONN, 30), N(SO_PEERSEC, 31), N(SO_SNDBUFFORCE, 32),
    N(SO_RCVBUFFORCE, 33), N(SO_PASSSEC, 34), N(SO_TIMESTAMPNS_OLD, 35), N(SO_MARK, 36),
    N(SO_TIMESTAMPING_OLD, 37), N(SO_PROTOCOL, 38), N(SO_DOMAIN, 39), N(SO_RXQ_OVFL, 40),
    N(SO_PEEK_OFF, 42), N(SO_BUSY_POLL, 46), N(SO_MAX_PACING_RATE, 47), N(SO_INCOMING_CPU, 49),
    N(SO_ATTACH_BPF, 50), N(SO_MEMINFO, 55), N(SO_COOKIE, 57), N(SO_PEERGROUPS, 59),
    N(SO_ZEROCOPY, 60), N(SO_TXTIME, 61), N(SO_BINDTOIFINDEX, 62), N(SO_TIMESTAMP_NEW, 63),
    N(SO_TIMESTAMPNS_NEW, 64), N(SO_TIMESTAMPING_NEW, 65), N(SO_RCVTIMEO_NEW, 66),
    N(SO_SNDTIMEO_NEW, 67), N(SO_NETNS_COOKIE, 71), RECENT(SO_PASSPIDFD, 76),
    RECENT(SO_PEERPIDFD, 77))};
static const struct format ip_options_format = {CHOICE(
    "IP_???", N(IP_TOS, 1), N(IP_TTL, 2), N(IP_HDRINCL, 3), N(IP_OPTIONS, 4), N(IP_ROUTER_ALERT, 5),
    N(IP_RECVOPTS, 6), N(IP_RETOPTS, 7), N(IP_PKTINFO, 8), N(IP_PKTOPTIONS, 9),
    N(IP_MTU_DISCOVER, 10), N(IP_RECVERR, 11), N(IP_RECVTTL, 12), N(IP_RECVTOS, 13), N(IP_MTU, 14),
    N(IP_FREEBIND, 15), N(IP_TRANSPARENT, 19), N(IP_ORIGDSTADDR, 20), N(IP_MINTTL, 21),
    N(IP_NODEFRAG, 22), N(IP_BIND_ADDRESS_NO_PORT, 24), N(IP_MULTICAST_IF, 32),
    N(IP_MULTICAST_TTL, 33), N(IP_MULTICAST_LOOP, 34), TAKES(IP_ADD_MEMBERSHIP, 35, AS(membership)),
    TAKES(IP_DROP_MEMBERSHIP, 36, AS(membership)), N(IP_MULTICAST_ALL, 49), N(IP_UNICAST_IF, 50))};
static const struct format ipv6_options_format = {
    CHOICE("IPV6_???", N(IPV6_ADDRFORM, 1), N(IPV6_CHECKSUM, 7), N(IPV6_UNICAST_HOPS, 16),
           N(IPV6_MULTICAST_IF, 17), N(IPV6_MULTICAST_HOPS, 18), N(IPV6_MULTICAST_LOOP, 19),
           N(IPV6_ADD_MEMBERSHIP, 20), N(IPV6_DROP_MEMBERSHIP, 21), N(IPV6_MTU_DISCOVER, 23),
           N(IPV6_MTU, 24), N(IPV6_RECVERR, 25), N(IPV6_V6ONLY, 26), N(IPV6_MULTICAST_ALL, 29),
           N(IPV6_RECVPKTINFO, 49), N(IPV6_PKTINFO, 50), N(IPV6_RECVHOPLIMIT, 51),
           N(IPV6_HOPLIMIT, 52), N(IPV6_DONTFRAG, 62), N(IPV6_RECVTCLASS, 66), N(IPV6_TCLASS, 67),
           N(IPV6_TRANSPARENT, 75), N(IPV6_FREEBIND, 78))};
static const struct format tcp_options_format = {
    CHOICE("TCP_???", N(TCP_NODELAY, 1), N(TCP_MAXSEG, 2), N(TCP_CORK, 3), N(TCP_KEEPIDLE, 4),
           N(TCP_KEEPINTVL, 5), N(TCP_KEEPCNT, 6), N(TCP_SYNCNT, 7), N(TCP_LINGER2, 8),
           N(TCP_DEFER_ACCEPT, 9), N(TCP_WINDOW_CLAMP, 10), N(TCP_INFO, 11), N(TCP_QUICKACK, 12),
           N(TCP_CONGESTION, 13), N(TCP_MD5SIG, 14), N(TCP_USER_TIMEOUT, 18), N(TCP_FASTOPEN, 23),
           N(TCP_TIMESTAMP, 24), N(TCP_NOTSENT_LOWAT, 25), N(TCP_FASTOPEN_CONNECT, 30),
           N(TCP_ULP, 31), N(TCP_INQ, 36))};
static const struct format udp_options_format = {
    CHOICE("UDP_???", N(UDP_CORK, 1), N(UDP_ENCAP, 100), N(UDP_SEGMENT, 103), N(UDP_GRO, 104))};
static const struct format netlink_options_format = {
    CHOICE("NETLINK_???", N(NETLINK_ADD_MEMBERSHIP, 1), N(NETLINK_DROP_MEMBERSHIP, 2),
           N(NETLINK_PKTINFO, 3), N(NETLINK_BROADCAST_ERROR, 4), N(NETLINK_NO_ENOBUFS, 5),
           N(NETLINK_LISTEN_ALL_NSID, 8), N(NETLINK_LIST_MEMBERSHIPS, 9), N(NETLINK_CAP_ACK, 10),
           N(NETLINK_EXT_ACK, 11), N(NETLINK_GET_STRICT_CHK, 12))};

/* A level's operands are the names of its options and of its control messages. */
const struct format socket_level_format = {CHOICE(
    "SOL_??", TAKES(SOL_IP, 0, AS(ip_options), AS(ip_options)),
    TAKES(SOL_SOCKET, 1, AS(socket_options), AS(cmsg_type)),
    TAKES(SOL_TCP, 6, AS(tcp_options), AS(hex)), TAKES(SOL_UDP, 17, AS(udp_options), AS(hex)),
    TAKES(SOL_IPV6, 41, AS(ipv6_options), AS(hex)),
    TAKES(SOL_NETLINK, 270, AS(netlink_options), AS(hex)), N(SOL_ICMPV6, 58), N(SOL_RAW, 255),
    N(SOL_PACKET, 263), N(SOL_ALG, 279), N(SOL_TLS, 282), N(SOL_XDP, 283))};
const struct format socket_option_format = {OPERAND(1, AS(socket_level), 1, AS(unsigned))};
static const struct format option_value_format = {OPERAND(1, AS(socket_option), 2, AS(boxed_int))};

/* A value that is not of the expected size is shown as bytes. */
static void show_option(struct decoder *decoder, uint64_t address, int size)
{
    const struct format *value = resolve_format(decoder, AS(option_value));
    size_t expected = size_of(decoder, value);
    if (size < 0 || (!size && decoder->now == ON_EXIT))
        print_address(decoder->out, address);
    else if ((size_t)size == expected || ((size_t)size > expected && value != AS(boxed_int)))
        show_target(decoder, value, address);
    else
        show_data(decoder, address, (uint64_t)size, decoder->style->hex);
}

static void show_option_in(struct decoder *decoder, struct datum datum)
{
    show_option(decoder, number_in(datum), (int)argument(decoder, 4));
}

static void show_option_out(struct decoder *decoder, struct datum datum)
{
    struct lengths lengths = peek_lengths(decoder, argument(decoder, 4));
    if (await_output(decoder, datum))
        show_option(decoder, number_in(datum), lengths.known ? lengths.filled : -1);
}

const struct format option_in_format = {CUSTOM(show_option_in, ON_ENTRY)};
const struct format option_out_format = {CUSTOM(show_option_out, ON_ENTRY | ON_EXIT)};
