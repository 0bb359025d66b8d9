/* Programs that use sockets, on a loopback of their own. */
#include "tests/tracees/cases.h"
#include "tests/tracees/ring.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/un.h>

static char bytes[100];

static struct sockaddr *port(int number)
{
    static struct sockaddr_in address;
    address = (struct sockaddr_in){AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}, {0}};
    return (struct sockaddr *)&address;
}

static void connect_pair(const struct sockaddr *address, socklen_t size, int ends[2])
{
    int server = socket(address->sa_family, SOCK_STREAM, 0);
    REQUIRE(bind(server, address, size) == 0 && listen(server, 1) == 0);
    ends[0] = socket(address->sa_family, SOCK_STREAM, 0);
    REQUIRE(connect(ends[0], address, size) == 0 && (ends[1] = accept(server, NULL, NULL)) >= 0);
}

/* 50,000 bytes go one way, by five kinds of call. */
static void talk(const int ends[2])
{
    struct mmsghdr two[2] = {
        {.msg_hdr = {.msg_iov = &(struct iovec){bytes, 100}, .msg_iovlen = 1}}};
    two[1] = two[0];
    for (int i = 0; i < 100; i++) {
        REQUIRE(send(ends[0], bytes, 100, 0) == 100 && recv(ends[1], bytes, 100, MSG_PEEK) == 100);
        REQUIRE(recv(ends[1], bytes, 100, 0) == 100);
        REQUIRE(sendmsg(ends[0], &two->msg_hdr, 0) == 100 &&
                recvmsg(ends[1], &two->msg_hdr, 0) == 100);
        REQUIRE(sendmmsg(ends[0], two, 2, 0) == 2 && recvmmsg(ends[1], two, 2, 0, NULL) == 2);
        REQUIRE(write(ends[0], bytes, 100) == 100 && read(ends[1], bytes, 100) == 100);
    }
}

static void internet(void)
{
    int ends[2];
    connect_pair(port(7001), sizeof(struct sockaddr_in), ends);
    talk(ends);
}

static void local(void)
{
    struct sockaddr_un address = {AF_UNIX, "meeting place"};
    int ends[2];
    connect_pair((struct sockaddr *)&address, sizeof address, ends);
    talk(ends);
}

static void by_ring(void)
{
    int ends[2];
    struct ring ring = ring_open(4, 0);
    connect_pair(port(7001), sizeof(struct sockaddr_in), ends);
    for (int i = 0; i < 500; i++) {
        REQUIRE(ring_run(&ring, ring_transfer(IORING_OP_SEND, ends[0], bytes, 100, 0)) == 100);
        REQUIRE(ring_run(&ring, ring_transfer(IORING_OP_RECV, ends[1], bytes, 100, 0)) == 100);
    }
}

static void datagrams(void)
{
    int one = socket(AF_INET, SOCK_DGRAM, 0), many = socket(AF_INET, SOCK_DGRAM, 0);
    for (int i = 0; i < 50; i++) {
        REQUIRE(sendto(one, bytes, 10, 0, port(53), sizeof(struct sockaddr_in)) == 10);
        REQUIRE(sendto(many, bytes, 20, 0, port(100 + i), sizeof(struct sockaddr_in)) == 20);
    }
}

static void refused(void)
{
    int waits = socket(AF_INET, SOCK_STREAM, 0),
        goes_on = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), error = 0;
    REQUIRE(connect(waits, port(1), sizeof(struct sockaddr_in)) == -1 && errno == ECONNREFUSED);
    REQUIRE(connect(goes_on, port(2), sizeof(struct sockaddr_in)) == -1 && errno == EINPROGRESS);
    REQUIRE(poll(&(struct pollfd){goes_on, POLLOUT, 0}, 1, -1) == 1);
    REQUIRE(getsockopt(goes_on, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0 &&
            error);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct named_case cases[] = {
        {"internet", internet},   {"local", local},     {"by-ring", by_ring},
        {"datagrams", datagrams}, {"refused", refused},
    };
    return run_named_case(cases, LENGTH(cases), argv);
}
