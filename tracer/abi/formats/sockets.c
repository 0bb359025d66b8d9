/* Making sockets, and their options. */
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

static const struct format ip_protocol_format = {CHOICE(
    "IPPROTO_???", N(IPPROTO_IP), N(IPPROTO_ICMP), N(IPPROTO_IGMP), N(IPPROTO_IPIP), N(IPPROTO_TCP),
    N(IPPROTO_EGP), N(IPPROTO_PUP), N(IPPROTO_UDP), N(IPPROTO_IDP), N(IPPROTO_TP), N(IPPROTO_DCCP),
    N(IPPROTO_IPV6), N(IPPROTO_ROUTING), N(IPPROTO_FRAGMENT), N(IPPROTO_RSVP), N(IPPROTO_GRE),
    N(IPPROTO_ESP), N(IPPROTO_AH), N(IPPROTO_ICMPV6), N(IPPROTO_NONE), N(IPPROTO_DSTOPTS),
    N(IPPROTO_MTP), N(IPPROTO_ENCAP), N(IPPROTO_PIM), N(IPPROTO_COMP), N(IPPROTO_SCTP),
    N(IPPROTO_UDPLITE), N(IPPROTO_MPLS), N(IPPROTO_RAW), N(IPPROTO_MPTCP))};
static const struct format netlink_protocol_format = {CHOICE(
    "NETLINK_???", N(NETLINK_ROUTE), N(NETLINK_UNUSED), N(NETLINK_USERSOCK), N(NETLINK_FIREWALL),
    N(NETLINK_SOCK_DIAG), N(NETLINK_NFLOG), N(NETLINK_XFRM), N(NETLINK_SELINUX), N(NETLINK_ISCSI),
    N(NETLINK_AUDIT), N(NETLINK_FIB_LOOKUP), N(NETLINK_CONNECTOR), N(NETLINK_NETFILTER),
    N(NETLINK_KOBJECT_UEVENT), N(NETLINK_GENERIC), N(NETLINK_RDMA), N(NETLINK_CRYPTO))};

const struct format family_format = {CHOICE(
    "AF_???", N(AF_UNSPEC), N(AF_UNIX), TAKES(AF_INET, AS(ip_protocol)),
    TAKES(AF_INET6, AS(ip_protocol)), TAKES(AF_NETLINK, AS(netlink_protocol)), N(AF_AX25),
    N(AF_IPX), N(AF_APPLETALK), N(AF_NETROM), N(AF_BRIDGE), N(AF_ATMPVC), N(AF_X25), N(AF_ROSE),
    N(AF_DECnet), N(AF_NETBEUI), N(AF_SECURITY), N(AF_KEY), N(AF_PACKET), N(AF_ASH), N(AF_ECONET),
    N(AF_ATMSVC), N(AF_RDS), N(AF_SNA), N(AF_IRDA), N(AF_PPPOX), N(AF_WANPIPE), N(AF_LLC), N(AF_IB),
    N(AF_MPLS), N(AF_CAN), N(AF_TIPC), N(AF_BLUETOOTH), N(AF_IUCV), N(AF_RXRPC), N(AF_ISDN),
    N(AF_PHONET), N(AF_IEEE802154), N(AF_CAIF), N(AF_ALG), N(AF_NFC), N(AF_VSOCK), N(AF_KCM),
    N(AF_QIPCRTR), N(AF_SMC), N(AF_XDP), N(AF_MCTP))};
const struct format protocol_format = {OPERAND(1, AS(family), 0, AS(unsigned))};

static const struct format socket_kind_format = {CHOICE("SOCK_???", N(SOCK_STREAM), N(SOCK_DGRAM),
                                                        N(SOCK_RAW), N(SOCK_RDM), N(SOCK_SEQPACKET),
                                                        N(SOCK_DCCP), N(SOCK_PACKET))};
static const struct format typed_socket_format = {
    FLAGS_AFTER(AS(socket_kind), 0xf, N(SOCK_CLOEXEC), N(SOCK_NONBLOCK))};

static void show_socket_type(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder,
               find_name(AS(socket_kind), number_in(datum) & 0xf) ? AS(typed_socket)
                                                                  : AS(socket_flags),
               datum);
}

const struct format socket_type_format = {CUSTOM(show_socket_type, 0), .target = AS(typed_socket)};
const struct format socket_flags_format = {FLAGS("SOCK_???", N(SOCK_CLOEXEC), N(SOCK_NONBLOCK))};
const struct format socket_call_format = {CHOICE_OR(
    AS(signed), NEW(SYS_SOCKET, 1), NEW(SYS_BIND, 2), NEW(SYS_CONNECT, 3), NEW(SYS_LISTEN, 4),
    NEW(SYS_ACCEPT, 5), NEW(SYS_GETSOCKNAME, 6), NEW(SYS_GETPEERNAME, 7), NEW(SYS_SOCKETPAIR, 8),
    NEW(SYS_SEND, 9), NEW(SYS_RECV, 10), NEW(SYS_SENDTO, 11), NEW(SYS_RECVFROM, 12),
    NEW(SYS_SHUTDOWN, 13), NEW(SYS_SETSOCKOPT, 14), NEW(SYS_GETSOCKOPT, 15), NEW(SYS_SENDMSG, 16),
    NEW(SYS_RECVMSG, 17), NEW(SYS_ACCEPT4, 18), NEW(SYS_RECVMMSG, 19), NEW(SYS_SENDMMSG, 20))};
const struct format shutdown_format = {CHOICE("SHUT_???", N(SHUT_RD), N(SHUT_WR), N(SHUT_RDWR))};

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
    "SO_???", N(SO_DEBUG), N(SO_REUSEADDR), N(SO_TYPE), TAKES(SO_ERROR, AS(pending_error)),
    N(SO_DONTROUTE), N(SO_BROADCAST), N(SO_SNDBUF), N(SO_RCVBUF), N(SO_KEEPALIVE), N(SO_OOBINLINE),
    N(SO_NO_CHECK), N(SO_PRIORITY), TAKES(SO_LINGER, AS(linger)), N(SO_BSDCOMPAT), N(SO_REUSEPORT),
    N(SO_PASSCRED), TAKES(SO_PEERCRED, AS(credentials)), N(SO_RCVLOWAT), N(SO_SNDLOWAT),
    N(SO_RCVTIMEO_OLD), N(SO_SNDTIMEO_OLD), N(SO_BINDTODEVICE),
    TAKES(SO_ATTACH_FILTER, AS(filter_program)), N(SO_DETACH_FILTER), N(SO_PEERNAME),
    N(SO_TIMESTAMP_OLD), N(SO_ACCEPTCONN), N(SO_PEERSEC), N(SO_SNDBUFFORCE), N(SO_RCVBUFFORCE),
    N(SO_PASSSEC), N(SO_TIMESTAMPNS_OLD), N(SO_MARK), N(SO_TIMESTAMPING_OLD), N(SO_PROTOCOL),
    N(SO_DOMAIN), N(SO_RXQ_OVFL), N(SO_PEEK_OFF), N(SO_BUSY_POLL), N(SO_MAX_PACING_RATE),
    N(SO_INCOMING_CPU), N(SO_ATTACH_BPF), N(SO_MEMINFO), N(SO_COOKIE), N(SO_PEERGROUPS),
    N(SO_ZEROCOPY), N(SO_TXTIME), N(SO_BINDTOIFINDEX), N(SO_TIMESTAMP_NEW), N(SO_TIMESTAMPNS_NEW),
    N(SO_TIMESTAMPING_NEW), N(SO_RCVTIMEO_NEW), N(SO_SNDTIMEO_NEW), N(SO_NETNS_COOKIE),
    NEW(SO_PASSPIDFD, 76), NEW(SO_PEERPIDFD, 77))};
static const struct format ip_options_format = {CHOICE(
    "IP_???", N(IP_TOS), N(IP_TTL), N(IP_HDRINCL), N(IP_OPTIONS), N(IP_ROUTER_ALERT),
    N(IP_RECVOPTS), N(IP_RETOPTS), N(IP_PKTINFO), N(IP_PKTOPTIONS), N(IP_MTU_DISCOVER),
    N(IP_RECVERR), N(IP_RECVTTL), N(IP_RECVTOS), N(IP_MTU), N(IP_FREEBIND), N(IP_TRANSPARENT),
    N(IP_ORIGDSTADDR), N(IP_MINTTL), N(IP_NODEFRAG), N(IP_BIND_ADDRESS_NO_PORT), N(IP_MULTICAST_IF),
    N(IP_MULTICAST_TTL), N(IP_MULTICAST_LOOP), TAKES(IP_ADD_MEMBERSHIP, AS(membership)),
    TAKES(IP_DROP_MEMBERSHIP, AS(membership)), N(IP_MULTICAST_ALL), N(IP_UNICAST_IF))};
static const struct format ipv6_options_format = {CHOICE(
    "IPV6_???", N(IPV6_ADDRFORM), N(IPV6_CHECKSUM), N(IPV6_UNICAST_HOPS), N(IPV6_MULTICAST_IF),
    N(IPV6_MULTICAST_HOPS), N(IPV6_MULTICAST_LOOP), N(IPV6_ADD_MEMBERSHIP), N(IPV6_DROP_MEMBERSHIP),
    N(IPV6_MTU_DISCOVER), N(IPV6_MTU), N(IPV6_RECVERR), N(IPV6_V6ONLY), N(IPV6_MULTICAST_ALL),
    N(IPV6_RECVPKTINFO), N(IPV6_PKTINFO), N(IPV6_RECVHOPLIMIT), N(IPV6_HOPLIMIT), N(IPV6_DONTFRAG),
    N(IPV6_RECVTCLASS), N(IPV6_TCLASS), N(IPV6_TRANSPARENT), N(IPV6_FREEBIND))};
static const struct format tcp_options_format = {
    CHOICE("TCP_???", N(TCP_NODELAY), N(TCP_MAXSEG), N(TCP_CORK), N(TCP_KEEPIDLE), N(TCP_KEEPINTVL),
           N(TCP_KEEPCNT), N(TCP_SYNCNT), N(TCP_LINGER2), N(TCP_DEFER_ACCEPT), N(TCP_WINDOW_CLAMP),
           N(TCP_INFO), N(TCP_QUICKACK), N(TCP_CONGESTION), N(TCP_MD5SIG), N(TCP_USER_TIMEOUT),
           N(TCP_FASTOPEN), N(TCP_TIMESTAMP), N(TCP_NOTSENT_LOWAT), N(TCP_FASTOPEN_CONNECT),
           N(TCP_ULP), N(TCP_INQ))};
static const struct format udp_options_format = {
    CHOICE("UDP_???", N(UDP_CORK), N(UDP_ENCAP), N(UDP_SEGMENT), N(UDP_GRO))};
static const struct format netlink_options_format = {
    CHOICE("NETLINK_???", N(NETLINK_ADD_MEMBERSHIP), N(NETLINK_DROP_MEMBERSHIP), N(NETLINK_PKTINFO),
           N(NETLINK_BROADCAST_ERROR), N(NETLINK_NO_ENOBUFS), N(NETLINK_LISTEN_ALL_NSID),
           N(NETLINK_LIST_MEMBERSHIPS), N(NETLINK_CAP_ACK), N(NETLINK_EXT_ACK),
           N(NETLINK_GET_STRICT_CHK))};

/* A level's operands are the names of its options and of its control messages. */
const struct format socket_level_format = {CHOICE(
    "SOL_??", TAKES(SOL_IP, AS(ip_options), AS(ip_options)),
    TAKES(SOL_SOCKET, AS(socket_options), AS(cmsg_type)), TAKES(SOL_TCP, AS(tcp_options), AS(hex)),
    TAKES(SOL_UDP, AS(udp_options), AS(hex)), TAKES(SOL_IPV6, AS(ipv6_options), AS(hex)),
    TAKES(SOL_NETLINK, AS(netlink_options), AS(hex)), N(SOL_ICMPV6), N(SOL_RAW), N(SOL_PACKET),
    N(SOL_ALG), N(SOL_TLS), N(SOL_XDP))};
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
