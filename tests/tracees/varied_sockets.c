/* Makes socket and polling calls. It talks only to itself, over local sockets and the loopback. */
#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tests/tracees/varied.h"

static char buffer[256];

static void options(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){5, 0}, sizeof(struct timeval));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_IP, IP_TOS, &(char){16}, 1);
    setsockopt(fd, SOL_SOCKET, 999, BAD, 4);
    setsockopt(fd, 999, 5, NULL, 0);
    const int asked[] = {SO_TYPE, SO_ERROR, SO_KEEPALIVE, SO_LINGER, SO_DOMAIN, SO_PROTOCOL, 999};
    for (size_t i = 0; i < sizeof asked / sizeof asked[0]; i++)
        getsockopt(fd, SOL_SOCKET, asked[i], buffer, &(socklen_t){8});
    getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, buffer, &(socklen_t){16});
}

static void internet(struct sockaddr *address, socklen_t size)
{
    int server = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP);
    int client = socket(address->sa_family, SOCK_STREAM, 0);
    options(server);
    if (bind(server, address, size) != 0 || listen(server, 5) != 0 ||
        getsockname(server, address, &size) != 0 || connect(client, address, size) != 0)
        return;
    int served = accept4(server, (struct sockaddr *)buffer, &(socklen_t){128}, SOCK_CLOEXEC);
    getpeername(served, (struct sockaddr *)buffer, &(socklen_t){2});
    getpeername(server, (struct sockaddr *)buffer, &(socklen_t){128});
    send(client, "hello", 5, MSG_NOSIGNAL | MSG_DONTWAIT);
    recv(served, buffer, sizeof buffer, MSG_PEEK);
    recvfrom(served, buffer, 5, MSG_WAITALL, (struct sockaddr *)buffer + 4, &(socklen_t){32});
    recvfrom(served, buffer, 5, MSG_DONTWAIT, (struct sockaddr *)buffer + 4, &(socklen_t){32});
    shutdown(client, SHUT_WR);

    int datagrams = socket(address->sa_family, SOCK_DGRAM, IPPROTO_UDP);
    ((struct sockaddr_in *)address)->sin_port = 0;
    if (bind(datagrams, address, size) != 0 || getsockname(datagrams, address, &size) != 0)
        return;
    sendto(datagrams, "ping", 4, 0, address, size);
    recvfrom(datagrams, buffer, 2, MSG_TRUNC, (struct sockaddr *)buffer + 4, &(socklen_t){64});
}

static void messages(const int pair[2])
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control = {{CMSG_LEN(2 * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), (int[]){0, pair[0]}, 2 * sizeof(int));
    struct iovec parts[] = {{"one", 3}, {"two", 3}}, room[] = {{buffer, 4}, {buffer + 4, 50}};
    struct msghdr out = {.msg_iov = parts,
                         .msg_iovlen = 2,
                         .msg_control = &control,
                         .msg_controllen = sizeof control};
    struct msghdr in = {buffer + 100, 100, room, 2, &control, sizeof control, 0};
    sendmsg(pair[0], &out, 0);
    (void)recvmsg(pair[1], &in, MSG_CMSG_CLOEXEC);
    (void)recvmsg(pair[1], &in, MSG_DONTWAIT);
    sendmsg(pair[0], BAD, 0);
    struct mmsghdr several[] = {{{.msg_iov = parts, .msg_iovlen = 1}, 0},
                                {{.msg_iov = parts, .msg_iovlen = 2}, 0}};
    sendmmsg(pair[0], several, 2, MSG_NOSIGNAL);
    several[0].msg_hdr.msg_iov = several[1].msg_hdr.msg_iov = room;
    recvmmsg(pair[1], several, 2, MSG_DONTWAIT, NULL);
    recvmmsg(pair[1], several, 2, MSG_DONTWAIT, NULL);
}

static void polling(const int pair[2])
{
    struct pollfd watched[] = {{pair[0], POLLIN | POLLOUT, 0}, {-1, POLLIN, 0}, {99, 0, 0}};
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGINT);
    poll(watched, 3, -1);
    poll(watched + 1, 1, 0);
    poll(NULL, 0, 0);
    ppoll(watched, 1, &(struct timespec){0, 0}, &mask);
    fd_set reading, writing;
    FD_ZERO(&reading);
    FD_SET(pair[0], &reading);
    FD_SET(pair[1], &reading);
    writing = reading;
    select(pair[1] + 1, &reading, &writing, NULL, NULL);
    pselect(pair[1] + 1, &writing, NULL, &reading, &(struct timespec){0, 0}, &mask);
    select(0, NULL, &writing, NULL, &(struct timeval){0, 0});

    struct epoll_event event = {EPOLLOUT | EPOLLET | EPOLLRDHUP, {.u64 = 7}};
    int set = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(set, EPOLL_CTL_ADD, pair[0], &event);
    epoll_wait(set, (struct epoll_event *)buffer, 8, 100);
    epoll_pwait(set, (struct epoll_event *)buffer, 8, 0, &mask);
    epoll_ctl(set, EPOLL_CTL_DEL, pair[0], &event);
}

static void local(void)
{
    struct sockaddr_un named = {AF_UNIX, "socket"}, abstract = {AF_UNIX, "\0nobody"};
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0),
        client = socket(AF_UNIX, SOCK_STREAM, 0);
    IGNORE(bind(server, (struct sockaddr *)&named, sizeof named));
    listen(server, 1);
    IGNORE(bind(-1, (struct sockaddr *)&abstract, 9));
    IGNORE(connect(client, BAD, 9));
    IGNORE(connect(client, (struct sockaddr *)&named, sizeof named));
    int served = accept(server, (struct sockaddr *)buffer, &(socklen_t){110});
    accept(server, NULL, NULL);
    getsockopt(served, SOL_SOCKET, SO_PEERCRED, buffer, &(socklen_t){12});
    getsockname(served, (struct sockaddr *)buffer, &(socklen_t){110});
    socket(99, 15 | SOCK_CLOEXEC, 7);
    int kernel = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    IGNORE(bind(kernel, (struct sockaddr *)&(struct sockaddr_nl){.nl_family = AF_NETLINK},
                sizeof(struct sockaddr_nl)));
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
    } question = {{sizeof question, RTM_GETLINK, NLM_F_REQUEST, 1, 0}, {.ifi_index = 99999}};
    send(kernel, &question, sizeof question, 0);
    recv(kernel, buffer, sizeof buffer, MSG_DONTWAIT);
    const unsigned long requests[] = {SIOCGIFINDEX, SIOCGIFFLAGS, SIOCGIFMTU, SIOCGIFHWADDR};
    for (size_t i = 0; i < sizeof requests / sizeof requests[0]; i++)
        ioctl(client, requests[i], &(struct ifreq){.ifr_name = "lo"});
}

int main(void)
{
    int pair[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    messages(pair);
    polling(pair);
    local();
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    internet((struct sockaddr *)&four, sizeof four);
    internet((struct sockaddr *)&six, sizeof six);
    return 0;
}
