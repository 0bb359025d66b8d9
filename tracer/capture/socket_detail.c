#include "tracer/capture/socket_detail.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tracer/abi/formats/formats.h"

union address {
    struct sockaddr any;
    struct sockaddr_in inet;
    struct sockaddr_in6 inet6;
    struct sockaddr_un local;
    struct sockaddr_nl netlink;
};

static int option_of(int fd, int option)
{
    int value = -1;
    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

static void put_host_and_port(struct buffer *out, const union address *address)
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        buffer_format(out, "%s:", inet_ntop(AF_INET, &address->inet.sin_addr, host, sizeof host));
    else
        buffer_format(out,
                      "[%s]:", inet_ntop(AF_INET6, &address->inet6.sin6_addr, host, sizeof host));
    text_unsigned(out, ntohs(address->inet.sin_port));
}

void describe_address(struct buffer *out, const void *bytes, size_t size)
{
    union address address = {0};
    memcpy(&address, bytes, size = smaller(size, sizeof address));
    const char *path = address.local.sun_path;
    size_t length = size > sizeof address.any.sa_family ? size - sizeof address.any.sa_family : 0;
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6) {
        put_host_and_port(out, &address);
    } else if (address.any.sa_family == AF_UNIX && length) {
        buffer_add_string(out, path[0] ? "" : "@");
        buffer_add(out, path + !path[0], strnlen(path + !path[0], length - !path[0]));
    }
}

static bool describe_internet(struct buffer *out, int fd, const union address *own)
{
    /* Unlike getpeername(), this option answers while the connection is still being made. */
    union address peer = {0};
    socklen_t size = own->any.sa_family == AF_INET ? sizeof peer.inet : sizeof peer.inet6;
    bool connected = getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer, &size) == 0;
    if (!own->inet.sin_port)
        return false;
    put_host_and_port(out, own);
    if (connected) {
        buffer_add_string(out, "->");
        put_host_and_port(out, &peer);
    }
    return true;
}

/* 0 if there is none, or if the socket belongs to another network namespace. */
static uint32_t local_peer(uint64_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST},
                 {.sdiag_family = AF_UNIX,
                  .udiag_ino = (uint32_t)inode,
                  .udiag_show = UDIAG_SHOW_PEER,
                  .udiag_cookie = {~0U, ~0U}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr first;
        uint32_t peer;
    } reply = {0};
    int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return 0;
    bool answered = send(kernel, &request, sizeof request, 0) > 0 &&
                    recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    close(kernel);
    return answered && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                   reply.first.nla_type == UNIX_DIAG_PEER
               ? reply.peer
               : 0;
}

static void describe_local(struct buffer *out, uint64_t inode, const char *name, size_t size)
{
    text_unsigned(out, inode);
    uint32_t peer = local_peer(inode);
    if (peer)
        buffer_format(out, "->%u", peer);
    if (!size)
        return;
    buffer_add_string(out, name[0] ? "," : ",@");
    text_quoted(out, name + !name[0], name[0] ? strnlen(name, size) : size - 1, HEX_NEVER);
}

static bool describe_netlink(struct buffer *out, int fd, uint32_t port)
{
    const struct format *protocols = find_name(AS(family), AF_NETLINK)->operands[1];
    const struct name *protocol = find_name(protocols, (uint64_t)option_of(fd, SO_PROTOCOL));
    if (port && protocol)
        buffer_format(out, "%s:%u", protocol->text + strlen("NETLINK_"), port);
    return port && protocol;
}

bool describe_socket_ends(struct buffer *out, int fd, uint64_t inode)
{
    union address own = {0};
    socklen_t size = sizeof own;
    if (getsockname(fd, &own.any, &size) != 0 || size < sizeof own.any.sa_family)
        return false;
    switch (own.any.sa_family) {
    case AF_INET:
    case AF_INET6:
        return describe_internet(out, fd, &own);
    case AF_UNIX:
        describe_local(out, inode, own.local.sun_path,
                       smaller(size, sizeof own.local) - sizeof own.any.sa_family);
        return true;
    case AF_NETLINK:
        return describe_netlink(out, fd, own.netlink.nl_pid);
    default:
        return false;
    }
}
