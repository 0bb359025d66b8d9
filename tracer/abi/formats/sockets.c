/* Making sockets. */
#include <sys/socket.h>

#include "tracer/abi/formats/formats.h"

static const struct format ip_protocol_format = {CHOICE(
    "IPPROTO_???", N(IPPROTO_IP, 0), N(IPPROTO_ICMP, 1), N(IPPROTO_IGMP, 2), N(IPPROTO_IPIP, 4),
    N(IPPROTO_TCP, 6), N(IPPROTO_EGP, 8), N(IPPROTO_PUP, 12), N(IPPROTO_UDP, 17),
    N(IPPROTO_IDP, 22), N(IPPROTO_TP, 29), N(IPPROTO_DCCP, 33), N(IPPROTO_IPV6, 41),
    N(IPPROTO_RSVP, 46), N(IPPROTO_GRE, 47), N(IPPROTO_ESP, 50), N(IPPROTO_AH, 51),
    N(IPPROTO_MTP, 92), N(IPPROTO_BEETPH, 94), N(IPPROTO_ENCAP, 98), N(IPPROTO_PIM, 103),
    N(IPPROTO_COMP, 108), N(IPPROTO_L2TP, 115), N(IPPROTO_SCTP, 132), N(IPPROTO_UDPLITE, 136),
    N(IPPROTO_MPLS, 137), N(IPPROTO_ETHERNET, 143), N(IPPROTO_RAW, 255), N(IPPROTO_MPTCP, 262),
    N(IPPROTO_ROUTING, 43), N(IPPROTO_FRAGMENT, 44), N(IPPROTO_ICMPV6, 58), N(IPPROTO_NONE, 59),
    N(IPPROTO_DSTOPTS, 60), N(IPPROTO_MH, 135))};
static const struct format netlink_protocol_format = {
    CHOICE("NETLINK_???", N(NETLINK_ROUTE, 0), N(NETLINK_UNUSED, 1), N(NETLINK_USERSOCK, 2),
           N(NETLINK_FIREWALL, 3), N(NETLINK_SOCK_DIAG, 4), N(NETLINK_NFLOG, 5), N(NETLINK_XFRM, 6),
           N(NETLINK_SELINUX, 7), N(NETLINK_ISCSI, 8), N(NETLINK_AUDIT, 9),
           N(NETLINK_FIB_LOOKUP, 10), N(NETLINK_CONNECTOR, 11), N(NETLINK_NETFILTER, 12),
           N(NETLINK_IP6_FW, 13), N(NETLINK_DNRTMSG, 14), N(NETLINK_KOBJECT_UEVENT, 15),
           N(NETLINK_GENERIC, 16), N(NETLINK_SCSITRANSPORT, 18), N(NETLINK_ECRYPTFS, 19),
           N(NETLINK_RDMA, 20), N(NETLINK_CRYPTO, 21), N(NETLINK_SMC, 22))};
static const struct format can_protocol_format = {
    CHOICE("CAN_???", N(CAN_RAW, 1), N(CAN_BCM, 2), N(CAN_TP16, 3), N(CAN_TP20, 4), N(CAN_MCNET, 5),
           N(CAN_ISOTP, 6), N(CAN_J1939, 7))};
static const struct format bluetooth_protocol_format = {CHOICE(
    "BTPROTO_???", N(BTPROTO_L2CAP, 0), N(BTPROTO_HCI, 1), N(BTPROTO_SCO, 2), N(BTPROTO_RFCOMM, 3),
    N(BTPROTO_BNEP, 4), N(BTPROTO_CMTP, 5), N(BTPROTO_HIDP, 6), N(BTPROTO_AVDTP, 7))};
static const struct format phonet_protocol_format = {
    CHOICE("PN_PROTO_???", N(PN_PROTO_TRANSPORT, 0), N(PN_PROTO_PHONET, 1), N(PN_PROTO_PIPE, 2))};
static const struct format caif_protocol_format = {CHOICE(
    "CAIFPROTO_???", N(CAIFPROTO_AT, 0), N(CAIFPROTO_DATAGRAM, 1), N(CAIFPROTO_DATAGRAM_LOOP, 2),
    N(CAIFPROTO_UTIL, 3), N(CAIFPROTO_RFM, 4), N(CAIFPROTO_DEBUG, 5))};
static const struct format nfc_protocol_format = {
    CHOICE("NFC_SOCKPROTO_???", N(NFC_SOCKPROTO_RAW, 0), N(NFC_SOCKPROTO_LLCP, 1))};

static const struct format smc_protocol_format = {
    CHOICE("SMCPROTO_???", N(SMCPROTO_SMC, 0), N(SMCPROTO_SMC6, 1))};
static const struct format ax25_protocol_format = {
    CHOICE("AX25_P_???", N(AX25_P_ROSE, 1), N(AX25_P_VJCOMP, 6), N(AX25_P_VJUNCOMP, 7),
           N(AX25_P_SEGMENT, 8), N(AX25_P_IP, 0xcc), N(AX25_P_ARP, 0xcd), N(AX25_P_NETROM, 0xcf),
           N(AX25_P_TEXT, 0xf0))};
static const struct format packet_protocol_format = {CUSTOM(spell_ethernet_protocol, 0)};

static const struct format algorithm_flags_format = {
    FLAGS("CRYPTO_ALG_???", N(CRYPTO_ALG_KERN_DRIVER_ONLY, 0x1000))};
static const struct format algorithm_address_format = {
    STRUCTURE(88, 88, FIELD(salg_type, 2, 14, text),
              MEMBER(salg_feat, AT(16, 4), ANONYMOUS(EXPLAINED(AS(algorithm_flags)))),
              MEMBER(salg_mask, AT(20, 4), ANONYMOUS(EXPLAINED(AS(algorithm_flags)))),
              FIELD(salg_name, 24, 64, text))};
static const struct format xdp_flags_format = {FLAGS("XDP_???", N(XDP_SHARED_UMEM, 1),
                                                     N(XDP_COPY, 2), N(XDP_ZEROCOPY, 4),
                                                     N(XDP_USE_NEED_WAKEUP, 8))};
static const struct format xdp_address_format = {STRUCTURE(
    16, 16, FIELD(sxdp_flags, 2, 2, xdp_flags), FIELD(sxdp_ifindex, 4, 4, interface),
    FIELD(sxdp_queue_id, 8, 4, unsigned), FIELD(sxdp_shared_umem_fd, 12, 4, fd, .needs = 0x10000))};

static const struct format router_address_format = {
    STRUCTURE(12, 12, FIELD(sq_node, 4, 4, hex), FIELD(sq_port, 8, 4, hex))};
static const struct format x25_address_format = {STRUCTURE(
    18, 18,
    MEMBER(sx25_addr, AT(2, 16), ANONYMOUS(STRUCTURE(16, 16, FIELD(x25_addr, 0, 16, text)))))};

static const struct format isdn_protocol_format = {CHOICE("ISDN_P_???", N(ISDN_P_BASE, 0),
                                                          N(ISDN_P_TE_S0, 1), N(ISDN_P_NT_S0, 2),
                                                          N(ISDN_P_TE_E1, 3), N(ISDN_P_NT_E1, 4))};

/* The protocol of RxRPC is the family that carries it. */
static void show_carrier(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, AS(family), datum);
}

/* A family's operands are its protocols, and what follows the family in its addresses. */
const struct format family_format = {CHOICE(
    "AF_???", N(AF_UNSPEC, 0), N(AF_UNIX, 1), TAKES(AF_INET, 2, AS(ip_protocol), AS(inet_address)),
    TAKES(AF_INET6, 10, AS(ip_protocol), AS(inet6_address)),
    TAKES(AF_NETLINK, 16, AS(netlink_protocol), AS(netlink_address)),
    TAKES(AF_AX25, 3, ANONYMOUS(EXPLAINED(AS(ax25_protocol)))), N(AF_IPX, 4), N(AF_APPLETALK, 5),
    N(AF_NETROM, 6), N(AF_BRIDGE, 7), N(AF_ATMPVC, 8),
    TAKES(AF_X25, 9, AS(unsigned), AS(x25_address)), N(AF_ROSE, 11), N(AF_DECnet, 12),
    N(AF_NETBEUI, 13), N(AF_SECURITY, 14), N(AF_KEY, 15),
    TAKES(AF_PACKET, 17, AS(packet_protocol), AS(packet_address)), N(AF_ASH, 18), N(AF_ECONET, 19),
    N(AF_ATMSVC, 20), N(AF_RDS, 21), N(AF_SNA, 22),
    TAKES(AF_IRDA, 23,
          ANONYMOUS(CHOICE("IRDAPROTO_???", N(IRDAPROTO_UNITDATA, 0), N(IRDAPROTO_ULTRA, 1)))),
    N(AF_PPPOX, 24), N(AF_WANPIPE, 25), N(AF_LLC, 26), N(AF_IB, 27), N(AF_MPLS, 28),
    TAKES(AF_CAN, 29, AS(can_protocol)), N(AF_TIPC, 30),
    TAKES(AF_BLUETOOTH, 31, AS(bluetooth_protocol)), N(AF_IUCV, 32),
    TAKES(AF_RXRPC, 33, ANONYMOUS(CUSTOM(show_carrier, 0))), TAKES(AF_ISDN, 34, AS(isdn_protocol)),
    TAKES(AF_PHONET, 35, AS(phonet_protocol)), N(AF_IEEE802154, 36),
    TAKES(AF_CAIF, 37, AS(caif_protocol)), TAKES(AF_ALG, 38, AS(unsigned), AS(algorithm_address)),
    TAKES(AF_NFC, 39, AS(nfc_protocol)), TAKES(AF_VSOCK, 40, AS(unsigned), AS(vsock_address)),
    TAKES(AF_KCM, 41, ANONYMOUS(CHOICE("KCMPROTO_???", N(KCMPROTO_CONNECTED, 0)))),
    TAKES(AF_QIPCRTR, 42, AS(unsigned), AS(router_address)), TAKES(AF_SMC, 43, AS(smc_protocol)),
    TAKES(AF_XDP, 44, AS(unsigned), AS(xdp_address)), N(AF_MCTP, 45))};
static const struct format protocol_of_family_format = {OPERAND(1, AS(family), 0, AS(unsigned))};

/* The kernel takes an int. Only a bare number is shown as wide as it was given. */
static void show_protocol(struct decoder *decoder, struct datum datum)
{
    const struct format *format = resolve_format(decoder, AS(protocol_of_family));
    datum.size = format == AS(unsigned) ? datum.size : smaller(datum.size, sizeof(int));
    show_datum(decoder, format, datum);
}

const struct format protocol_format = {CUSTOM(show_protocol, 0), .target = AS(protocol_of_family)};

static const struct format socket_kind_format = {
    CHOICE("SOCK_???", N(SOCK_STREAM, 1), N(SOCK_DGRAM, 2), N(SOCK_RAW, 3), N(SOCK_RDM, 4),
           N(SOCK_SEQPACKET, 5), N(SOCK_DCCP, 6), N(SOCK_PACKET, 10))};
static const struct format typed_socket_format = {FLAGS_APART(
    AS(socket_kind), 0xf, "SOCK_???", N(SOCK_CLOEXEC, 0x80000), N(SOCK_NONBLOCK, 0x800))};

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
