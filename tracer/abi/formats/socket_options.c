/* The options of sockets. An option's operands are its value when it is set, and when it is got. */
#include "tracer/abi/formats/formats.h"

/* An int, however much room there is. Any other option is one only if it has an int's size. */
static const struct format number_format = {BOXED(AS(signed), 4, 4)};
#define NUMBER AS(number), AS(number)

static const struct format pending_error_format = {BOXED(AS(error), 4, 4)};
static const struct format linger_format = {
    STRUCTURE(8, 8, FIELD(l_onoff, 0, 4, signed), FIELD(l_linger, 4, 4, signed))};
const struct format credentials_format = {
    STRUCTURE(12, 12, FIELD(pid, 0, 4, pid), FIELD(uid, 4, 4, uid), FIELD(gid, 8, 4, uid))};
static const struct format rehash_format = {
    BOXED(ANONYMOUS(CHOICE("SOCK_TXREHASH_???", N(SOCK_TXREHASH_DEFAULT, 255),
                           N(SOCK_TXREHASH_DISABLED, 0), N(SOCK_TXREHASH_ENABLED, 1)),
                    .radix = RADIX_SIGNED),
          4, 4)};

static const struct format socket_options_format = {CHOICE(
    "SO_???", TAKES(SO_DEBUG, 1, NUMBER), TAKES(SO_REUSEADDR, 2, NUMBER), N(SO_TYPE, 3),
    TAKES(SO_ERROR, 4, NULL, AS(pending_error)), TAKES(SO_DONTROUTE, 5, NUMBER),
    TAKES(SO_BROADCAST, 6, NUMBER), TAKES(SO_SNDBUF, 7, NUMBER), TAKES(SO_RCVBUF, 8, NUMBER),
    TAKES(SO_KEEPALIVE, 9, NUMBER), TAKES(SO_OOBINLINE, 10, NUMBER), TAKES(SO_NO_CHECK, 11, NUMBER),
    TAKES(SO_PRIORITY, 12, NUMBER), TAKES(SO_LINGER, 13, AS(linger), AS(linger)),
    TAKES(SO_BSDCOMPAT, 14, NUMBER), TAKES(SO_REUSEPORT, 15, NUMBER),
    TAKES(SO_PASSCRED, 16, NUMBER), TAKES(SO_PEERCRED, 17, NULL, AS(credentials)),
    TAKES(SO_RCVLOWAT, 18, NUMBER), TAKES(SO_SNDLOWAT, 19, NUMBER), N(SO_RCVTIMEO_OLD, 20),
    N(SO_SNDTIMEO_OLD, 21), N(SO_SECURITY_AUTHENTICATION, 22),
    N(SO_SECURITY_ENCRYPTION_TRANSPORT, 23), N(SO_SECURITY_ENCRYPTION_NETWORK, 24),
    N(SO_BINDTODEVICE, 25), TAKES(SO_ATTACH_FILTER, 26, AS(filter_program), AS(filter_steps)),
    TAKES(SO_DETACH_FILTER, 27, NUMBER), N(SO_PEERNAME, 28), TAKES(SO_TIMESTAMP_OLD, 29, NUMBER),
    TAKES(SO_ACCEPTCONN, 30, NUMBER), N(SO_PEERSEC, 31), TAKES(SO_SNDBUFFORCE, 32, NUMBER),
    TAKES(SO_RCVBUFFORCE, 33, NUMBER), TAKES(SO_PASSSEC, 34, NUMBER),
    TAKES(SO_TIMESTAMPNS_OLD, 35, NUMBER), TAKES(SO_MARK, 36, NUMBER),
    TAKES(SO_TIMESTAMPING_OLD, 37, NUMBER), N(SO_PROTOCOL, 38), N(SO_DOMAIN, 39),
    TAKES(SO_RXQ_OVFL, 40, NUMBER), TAKES(SO_WIFI_STATUS, 41, NUMBER),
    TAKES(SO_PEEK_OFF, 42, NUMBER), TAKES(SO_NOFCS, 43, NUMBER), TAKES(SO_LOCK_FILTER, 44, NUMBER),
    TAKES(SO_SELECT_ERR_QUEUE, 45, NUMBER), TAKES(SO_BUSY_POLL, 46, NUMBER),
    N(SO_MAX_PACING_RATE, 47), N(SO_BPF_EXTENSIONS, 48), TAKES(SO_INCOMING_CPU, 49, NUMBER),
    N(SO_ATTACH_BPF, 50), TAKES(SO_ATTACH_REUSEPORT_CBPF, 51, AS(filter_program)),
    N(SO_ATTACH_REUSEPORT_EBPF, 52), TAKES(SO_CNX_ADVICE, 53, NUMBER), N(SO_MEMINFO, 55),
    TAKES(SO_INCOMING_NAPI_ID, 56, NUMBER), N(SO_COOKIE, 57), N(SO_PEERGROUPS, 59),
    TAKES(SO_ZEROCOPY, 60, NUMBER), N(SO_TXTIME, 61), N(SO_BINDTOIFINDEX, 62),
    TAKES(SO_TIMESTAMP_NEW, 63, NUMBER), TAKES(SO_TIMESTAMPNS_NEW, 64, NUMBER),
    TAKES(SO_TIMESTAMPING_NEW, 65, NUMBER), N(SO_RCVTIMEO_NEW, 66), N(SO_SNDTIMEO_NEW, 67),
    TAKES(SO_DETACH_REUSEPORT_BPF, 68, NUMBER), TAKES(SO_PREFER_BUSY_POLL, 69, NUMBER),
    TAKES(SO_BUSY_POLL_BUDGET, 70, NUMBER), N(SO_NETNS_COOKIE, 71), N(SO_BUF_LOCK, 72),
    TAKES(SO_RESERVE_MEM, 73, NUMBER), TAKES(SO_TXREHASH, 74, AS(rehash), AS(rehash)),
    TAKES(SO_RCVMARK, 75, NUMBER), RECENT(SO_PASSPIDFD, 76), RECENT(SO_PEERPIDFD, 77))};

static void show_ipv6_group(struct decoder *decoder, struct datum datum)
{
    show_ip6_member(decoder, "ipv6mr_multiaddr", datum.bytes);
}

static const struct format membership_format = {
    STRUCTURE(8, 8, FIELD(imr_multiaddr, 0, 4, ip), FIELD(imr_interface, 4, 4, ip))};
static const struct format ipv6_membership_format = {STRUCTURE(
    20, 20, MEMBER(ipv6mr_multiaddr, AT(0, 16), ANONYMOUS(CUSTOM(show_ipv6_group, 0)), UNLABELLED),
    FIELD(ipv6mr_interface, 16, 4, interface))};
static const struct format group_request_format = {
    STRUCTURE(136, 132, FIELD(gr_interface, 0, 4, interface),
              MEMBER(gr_group, AT2(8, 128, 4, 128), AS(sockaddr)))};

// clang-format off
#define MULTICAST_OPTIONS \
    TAKES(MCAST_JOIN_GROUP, 42, AS(group_request)), TAKES(MCAST_LEAVE_GROUP, 45, AS(group_request)), \
    N(MCAST_BLOCK_SOURCE, 43), N(MCAST_UNBLOCK_SOURCE, 44), N(MCAST_JOIN_SOURCE_GROUP, 46), \
    N(MCAST_LEAVE_SOURCE_GROUP, 47), N(MCAST_MSFILTER, 48)
// clang-format on

static const struct format ip_options_format = {CHOICE(
    "IP_???", TAKES(IP_ADD_MEMBERSHIP, 35, AS(membership)),
    TAKES(IP_DROP_MEMBERSHIP, 36, AS(membership)), MULTICAST_OPTIONS, N(IP_TOS, 1), N(IP_TTL, 2),
    N(IP_HDRINCL, 3), N(IP_OPTIONS, 4), N(IP_ROUTER_ALERT, 5), N(IP_RECVOPTS, 6), N(IP_RETOPTS, 7),
    N(IP_PKTINFO, 8), N(IP_PKTOPTIONS, 9), N(IP_MTU_DISCOVER, 10), N(IP_RECVERR, 11),
    N(IP_RECVTTL, 12), N(IP_RECVTOS, 13), N(IP_MTU, 14), N(IP_FREEBIND, 15), N(IP_IPSEC_POLICY, 16),
    N(IP_XFRM_POLICY, 17), N(IP_PASSSEC, 18), N(IP_TRANSPARENT, 19), N(IP_ORIGDSTADDR, 20),
    N(IP_MINTTL, 21), N(IP_NODEFRAG, 22), N(IP_CHECKSUM, 23), N(IP_BIND_ADDRESS_NO_PORT, 24),
    N(IP_RECVFRAGSIZE, 25), N(IP_RECVERR_RFC4884, 26), N(IP_MULTICAST_IF, 32),
    N(IP_MULTICAST_TTL, 33), N(IP_MULTICAST_LOOP, 34), N(IP_UNBLOCK_SOURCE, 37),
    N(IP_BLOCK_SOURCE, 38), N(IP_ADD_SOURCE_MEMBERSHIP, 39), N(IP_DROP_SOURCE_MEMBERSHIP, 40),
    N(IP_MSFILTER, 41), N(IP_MULTICAST_ALL, 49), N(IP_UNICAST_IF, 50))};
static const struct format ipv6_options_format = {CHOICE(
    "IPV6_???", TAKES(IPV6_ADD_MEMBERSHIP, 20, AS(ipv6_membership)),
    TAKES(IPV6_DROP_MEMBERSHIP, 21, AS(ipv6_membership)),
    TAKES(IPV6_JOIN_ANYCAST, 27, AS(ipv6_membership)),
    TAKES(IPV6_LEAVE_ANYCAST, 28, AS(ipv6_membership)), MULTICAST_OPTIONS, N(IPV6_ADDRFORM, 1),
    N(IPV6_2292PKTINFO, 2), N(IPV6_2292HOPOPTS, 3), N(IPV6_2292DSTOPTS, 4), N(IPV6_2292RTHDR, 5),
    N(IPV6_2292PKTOPTIONS, 6), N(IPV6_CHECKSUM, 7), N(IPV6_2292HOPLIMIT, 8), N(IPV6_NEXTHOP, 9),
    N(IPV6_AUTHHDR, 10), N(IPV6_FLOWINFO, 11), N(IPV6_UNICAST_HOPS, 16), N(IPV6_MULTICAST_IF, 17),
    N(IPV6_MULTICAST_HOPS, 18), N(IPV6_MULTICAST_LOOP, 19), N(IPV6_ROUTER_ALERT, 22),
    N(IPV6_MTU_DISCOVER, 23), N(IPV6_MTU, 24), N(IPV6_RECVERR, 25), N(IPV6_V6ONLY, 26),
    N(IPV6_MULTICAST_ALL, 29), N(IPV6_ROUTER_ALERT_ISOLATE, 30), N(IPV6_RECVERR_RFC4884, 31),
    N(IPV6_FLOWLABEL_MGR, 32), N(IPV6_FLOWINFO_SEND, 33), N(IPV6_IPSEC_POLICY, 34),
    N(IPV6_XFRM_POLICY, 35), N(IPV6_HDRINCL, 36), N(IPV6_RECVPKTINFO, 49), N(IPV6_PKTINFO, 50),
    N(IPV6_RECVHOPLIMIT, 51), N(IPV6_HOPLIMIT, 52), N(IPV6_RECVHOPOPTS, 53), N(IPV6_HOPOPTS, 54),
    N(IPV6_RTHDRDSTOPTS, 55), N(IPV6_RECVRTHDR, 56), N(IPV6_RTHDR, 57), N(IPV6_RECVDSTOPTS, 58),
    N(IPV6_DSTOPTS, 59), N(IPV6_RECVPATHMTU, 60), N(IPV6_PATHMTU, 61), N(IPV6_DONTFRAG, 62),
    N(IPV6_USE_MIN_MTU, 63), N(IPV6_RECVTCLASS, 66), N(IPV6_TCLASS, 67), N(IPV6_AUTOFLOWLABEL, 70),
    N(IPV6_ADDR_PREFERENCES, 72), N(IPV6_MINHOPCOUNT, 73), N(IPV6_ORIGDSTADDR, 74),
    N(IPV6_TRANSPARENT, 75), N(IPV6_UNICAST_IF, 76), N(IPV6_RECVFRAGSIZE, 77),
    N(IPV6_FREEBIND, 78))};
static const struct format tcp_options_format = {CHOICE(
    "TCP_???", N(TCP_NODELAY, 1), N(TCP_MAXSEG, 2), N(TCP_CORK, 3), N(TCP_KEEPIDLE, 4),
    N(TCP_KEEPINTVL, 5), N(TCP_KEEPCNT, 6), N(TCP_SYNCNT, 7), N(TCP_LINGER2, 8),
    N(TCP_DEFER_ACCEPT, 9), N(TCP_WINDOW_CLAMP, 10), N(TCP_INFO, 11), N(TCP_QUICKACK, 12),
    N(TCP_CONGESTION, 13), N(TCP_MD5SIG, 14), N(TCP_COOKIE_TRANSACTIONS, 15),
    N(TCP_THIN_LINEAR_TIMEOUTS, 16), N(TCP_THIN_DUPACK, 17), N(TCP_USER_TIMEOUT, 18),
    N(TCP_REPAIR, 19), N(TCP_QUEUE_SEQ, 21), N(TCP_REPAIR_OPTIONS, 22), N(TCP_FASTOPEN, 23),
    N(TCP_TIMESTAMP, 24), N(TCP_NOTSENT_LOWAT, 25), N(TCP_CC_INFO, 26), N(TCP_SAVE_SYN, 27),
    N(TCP_SAVED_SYN, 28), N(TCP_REPAIR_WINDOW, 29), N(TCP_FASTOPEN_CONNECT, 30), N(TCP_ULP, 31),
    N(TCP_MD5SIG_EXT, 32), N(TCP_FASTOPEN_KEY, 33), N(TCP_FASTOPEN_NO_COOKIE, 34),
    N(TCP_ZEROCOPY_RECEIVE, 35), N(TCP_INQ, 36), N(TCP_TX_DELAY, 37), N(TCP_REPAIR_QUEUE, 20))};
static const struct format udp_options_format = {
    CHOICE("UDP_???", N(UDP_CORK, 1), N(UDP_ENCAP, 100), N(UDP_NO_CHECK6_TX, 101),
           N(UDP_NO_CHECK6_RX, 102), N(UDP_SEGMENT, 103), N(UDP_GRO, 104))};

static const struct format groups_format = {ARRAY_OF(AS(u32)), SIZE(4, 4)};
static const struct format netlink_options_format = {CHOICE(
    "NETLINK_???", TAKES(NETLINK_ADD_MEMBERSHIP, 1, NUMBER),
    TAKES(NETLINK_DROP_MEMBERSHIP, 2, NUMBER), TAKES(NETLINK_PKTINFO, 3, NUMBER),
    TAKES(NETLINK_BROADCAST_ERROR, 4, NUMBER), TAKES(NETLINK_NO_ENOBUFS, 5, NUMBER),
    TAKES(NETLINK_RX_RING, 6, NUMBER), TAKES(NETLINK_TX_RING, 7, NUMBER),
    TAKES(NETLINK_LISTEN_ALL_NSID, 8, NUMBER),
    TAKES(NETLINK_LIST_MEMBERSHIPS, 9, AS(number), AS(groups)), TAKES(NETLINK_CAP_ACK, 10, NUMBER),
    TAKES(NETLINK_EXT_ACK, 11, NUMBER), TAKES(NETLINK_GET_STRICT_CHK, 12, NUMBER))};

static void show_group_address(struct decoder *decoder, struct datum datum)
{
    datum.size = smaller(load(datum.record + 6, 2), datum.size);
    show_datum(decoder, AS(link_address), datum);
}

static const struct format packet_group_type_format = {
    CHOICE("PACKET_MR_???", N(PACKET_MR_MULTICAST, 0), N(PACKET_MR_PROMISC, 1),
           N(PACKET_MR_ALLMULTI, 2), N(PACKET_MR_UNICAST, 3))};
static const struct format packet_membership_format = {
    STRUCTURE(16, 16, FIELD(mr_ifindex, 0, 4, interface), FIELD(mr_type, 4, 2, packet_group_type),
              FIELD(mr_alen, 6, 2, unsigned),
              MEMBER(mr_address, AT(8, 8), ANONYMOUS(CUSTOM(show_group_address, 0))))};
static const struct format packet_ring_format = {
    STRUCTURE(16, 16, FIELD(tp_block_size, 0, 4, unsigned), FIELD(tp_block_nr, 4, 4, unsigned),
              FIELD(tp_frame_size, 8, 4, unsigned), FIELD(tp_frame_nr, 12, 4, unsigned))};
static const struct format packet_counts_format = {
    STRUCTURE(12, 12, FIELD(tp_packets, 0, 4, unsigned), FIELD(tp_drops, 4, 4, unsigned),
              FIELD(tp_freeze_q_cnt, 8, 4, unsigned))};
static const struct format packet_options_format = {CHOICE(
    "PACKET_???", TAKES(PACKET_ADD_MEMBERSHIP, 1, AS(packet_membership)),
    TAKES(PACKET_DROP_MEMBERSHIP, 2, AS(packet_membership)), N(PACKET_RECV_OUTPUT, 3),
    TAKES(PACKET_RX_RING, 5, AS(packet_ring)), TAKES(PACKET_STATISTICS, 6, NULL, AS(packet_counts)),
    N(PACKET_COPY_THRESH, 7), N(PACKET_AUXDATA, 8), N(PACKET_ORIGDEV, 9), N(PACKET_VERSION, 10),
    N(PACKET_HDRLEN, 11), N(PACKET_RESERVE, 12), TAKES(PACKET_TX_RING, 13, AS(packet_ring)),
    N(PACKET_LOSS, 14), N(PACKET_VNET_HDR, 15), N(PACKET_TX_TIMESTAMP, 16), N(PACKET_TIMESTAMP, 17),
    N(PACKET_FANOUT, 18), N(PACKET_TX_HAS_OFF, 19), N(PACKET_QDISC_BYPASS, 20),
    N(PACKET_ROLLOVER_STATS, 21), N(PACKET_FANOUT_DATA, 22), N(PACKET_IGNORE_OUTGOING, 23))};

static const struct format icmp_type_format = {CHOICE(
    "ICMP_???", N(ICMP_ECHOREPLY, 0), N(ICMP_DEST_UNREACH, 3), N(ICMP_SOURCE_QUENCH, 4),
    N(ICMP_REDIRECT, 5), N(ICMP_ECHO, 8), N(ICMP_TIME_EXCEEDED, 11), N(ICMP_PARAMETERPROB, 12),
    N(ICMP_TIMESTAMP, 13), N(ICMP_TIMESTAMPREPLY, 14), N(ICMP_INFO_REQUEST, 15),
    N(ICMP_INFO_REPLY, 16), N(ICMP_ADDRESS, 17), N(ICMP_ADDRESSREPLY, 18))};

static void show_icmp_filter(struct decoder *decoder, struct datum datum)
{
    uint32_t types = (uint32_t)number_in(datum);
    bool most = __builtin_popcount(types) > 16;
    print_begin(decoder->out, most ? COMPOUND_ALL_BUT : COMPOUND_SET);
    for (unsigned type = 0; type < 32; type++) {
        if ((types >> type & 1) != most) {
            print_item(decoder->out);
            show_number(decoder, AS(icmp_type), type);
        }
    }
    print_end(decoder->out);
}

static const struct format icmp_filter_format = {CUSTOM(show_icmp_filter, 0), SIZE(4, 4)};
static const struct format raw_options_format = {
    CHOICE("RAW_???", TAKES(ICMP_FILTER, 1, AS(icmp_filter), AS(icmp_filter)))};
static const struct format alg_options_format = {
    CHOICE("ALG_???", N(ALG_SET_KEY, 1), N(ALG_SET_IV, 2), N(ALG_SET_OP, 3),
           N(ALG_SET_AEAD_ASSOCLEN, 4), N(ALG_SET_AEAD_AUTHSIZE, 5), N(ALG_SET_DRBG_ENTROPY, 6))};
static const struct format tls_options_format = {CHOICE("TLS_???", N(TLS_TX, 1), N(TLS_RX, 2),
                                                        RECENT(TLS_TX_ZEROCOPY_RO, 3),
                                                        RECENT(TLS_RX_EXPECT_NO_PAD, 4))};
static const struct format xdp_options_format = {
    CHOICE("XDP_???", N(XDP_MMAP_OFFSETS, 1), N(XDP_RX_RING, 2), N(XDP_TX_RING, 3),
           N(XDP_UMEM_REG, 4), N(XDP_UMEM_FILL_RING, 5), N(XDP_UMEM_COMPLETION_RING, 6),
           N(XDP_STATISTICS, 7), N(XDP_OPTIONS, 8))};

/* A level's operands are the names of its options and of its control messages. */
const struct format socket_level_format = {CHOICE(
    "SOL_??", TAKES(SOL_IP, 0, AS(ip_options), AS(ip_message_type)),
    TAKES(SOL_SOCKET, 1, AS(socket_options), AS(cmsg_type)), TAKES(SOL_TCP, 6, AS(tcp_options)),
    TAKES(SOL_UDP, 17, AS(udp_options)), TAKES(SOL_IPV6, 41, AS(ipv6_options)), N(SOL_ICMPV6, 58),
    TAKES(SOL_SCTP, 132, AS(sctp_options)), N(SOL_UDPLITE, 136),
    TAKES(SOL_RAW, 255, AS(raw_options)), N(SOL_CAN_BASE, 100),
    TAKES(SOL_CAN_RAW, 101, AS(can_options)),
    TAKES(SOL_IPX, 256, ANONYMOUS(CHOICE("IPX_???", N(IPX_TYPE, 1)))),
    TAKES(SOL_AX25, 257, AS(ax25_options)), TAKES(AF_VSOCK, 40, AS(vsock_options)),
    N(SOL_ATALK, 258), N(SOL_NETROM, 259), N(SOL_ROSE, 260), N(SOL_DECNET, 261), N(SOL_X25, 262),
    TAKES(SOL_PACKET, 263, AS(packet_options)), N(SOL_ATM, 264), N(SOL_AAL, 265),
    TAKES(SOL_IRDA, 266, AS(irda_options)), N(SOL_NETBEUI, 267),
    TAKES(SOL_LLC, 268, AS(llc_options)), TAKES(SOL_DCCP, 269, AS(dccp_options)),
    TAKES(SOL_NETLINK, 270, AS(netlink_options)), TAKES(SOL_TIPC, 271, AS(tipc_options)),
    TAKES(SOL_RXRPC, 272, AS(rxrpc_options)), TAKES(SOL_PPPOL2TP, 273, AS(pppol2tp_options)),
    TAKES(SOL_BLUETOOTH, 274, AS(bluetooth_options)), TAKES(SOL_PNPIPE, 275, AS(pnpipe_options)),
    TAKES(SOL_RDS, 276, AS(rds_options)), TAKES(SOL_IUCV, 277, AS(iucv_options)),
    TAKES(SOL_CAIF, 278, AS(caif_options)), TAKES(SOL_NFC, 280, AS(nfc_options)),
    TAKES(SOL_ALG, 279, AS(alg_options)), TAKES(SOL_KCM, 281, AS(kcm_options)),
    TAKES(SOL_TLS, 282, AS(tls_options)), TAKES(SOL_XDP, 283, AS(xdp_options)),
    RECENT(SOL_MPTCP, 284))};
static const struct format option_of_level_format = {OPERAND(1, AS(socket_level), 1, AS(unsigned))};
static const struct format value_in_format = {OPERAND(1, AS(option_of_level), 2, NULL)};
static const struct format value_out_format = {OPERAND(2, AS(option_of_level), 2, NULL)};

static void show_option_name(struct decoder *decoder, struct datum datum)
{
    if (resolve_format(decoder, AS(value_out)) == AS(filter_steps) &&
        decoder->event->call == CALL_getsockopt)
        show_constant(decoder, RADIX_HEX, signed_in(datum), "SO_GET_FILTER");
    else
        show_datum(decoder, resolve_format(decoder, AS(option_of_level)), datum);
}

/* The kernel fills as much of a structure as there is room for. Part of a member is shown as bytes.
 */
static void show_cut_structure(struct decoder *decoder, const struct format *value,
                               struct datum given)
{
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, value, given);
    for (const struct member *member = value->members; member->format; member++) {
        struct member_place place = member->place[decoder->narrow];
        if (place.offset < given.size && given.size < (size_t)place.offset + place.size)
            show_member(decoder, member->name, AS(bytes),
                        datum_at(given.bytes, place.offset, given.size - place.offset));
    }
    print_end(decoder->out);
}

static void show_short_answer(struct decoder *decoder, const struct format *value, uint64_t address,
                              size_t size)
{
    const uint8_t *bytes = peek_or_show_address(decoder, address, size);
    if (bytes && value->members)
        show_cut_structure(decoder, value, datum_at(bytes, 0, size));
    else if (bytes)
        show_bytes(decoder, datum_at(bytes, 0, size), HEX_ALWAYS);
}

static void show_option(struct decoder *decoder, const struct format *value, uint64_t address,
                        int size)
{
    size_t expected = value ? size_of(decoder, value) : 0;
    bool is_exact =
        value == AS(filter_program) || value == AS(packet_ring) || value == AS(packet_membership);
    if (!value && size <= 0 && decoder->now == ON_EXIT) {
        print_address(decoder->out, address);
        return;
    }
    if (!value && size != (int)sizeof(int))
        show_data(decoder, address, (unsigned)size, decoder->style->hex);
    else if (!value)
        show_target(decoder, AS(number), address);
    else if (value->kind == FORMAT_ARRAY)
        show_vector(decoder, value->target, address, (unsigned)size / expected);
    else if (size >= (int)expected && (!is_exact || size == (int)expected))
        show_target(decoder, value, address);
    else if (decoder->now == ON_EXIT && size > 0)
        show_short_answer(decoder, value, address, (size_t)size);
    else
        print_address(decoder->out, address);
}

static void show_option_in(struct decoder *decoder, struct datum datum)
{
    show_option(decoder, resolve_format(decoder, AS(value_in)), number_in(datum),
                (int)argument(decoder, 4));
}

/* The length of a filter is in steps. */
static void show_option_out(struct decoder *decoder, struct datum datum)
{
    const struct format *value = resolve_format(decoder, AS(value_out));
    struct lengths lengths = peek_lengths(decoder, argument(decoder, 4));
    if (!await_exit(decoder) || !lengths.known ||
        (value == AS(filter_steps) && (!lengths.room || !decoder->style->unabridged)))
        print_address(decoder->out, number_in(datum));
    else if (value == AS(filter_steps))
        show_vector(decoder, value->target, number_in(datum), (uint16_t)lengths.filled);
    else
        show_option(decoder, value, number_in(datum), lengths.filled);
}

const struct format socket_option_format = {CUSTOM(show_option_name, 0),
                                            .target = AS(option_of_level)};
const struct format option_in_format = {CUSTOM(show_option_in, ON_ENTRY), .target = AS(value_in)};
const struct format option_out_format = {CUSTOM(show_option_out, ON_ENTRY | ON_EXIT),
                                         .target = AS(value_out)};
