#include <criterion/criterion.h>

#include "stctrace/event_builder.h"
#include "tracer/live/backlog.h"

static uint64_t received;

static void check_order(struct consumer *consumer, const struct event *event)
{
    (void)consumer;
    if (event->block.number != received++ ||
        strtoull(event_text(event, SLOT_SUBJECT), NULL, 10) != event->block.number)
        cr_assert_fail("event %ju is out of order, or has changed", (uintmax_t)event->block.number);
}

static void send_until(struct backlog *backlog, uint64_t *sent, uint64_t end)
{
    for (char text[24]; *sent < end; ++*sent) {
        snprintf(text, sizeof text, "%ju", (uintmax_t)*sent);
        send_with_string(backlog_entrance(backlog), &(struct event){EVENT_BLOCK, .block = {*sent}},
                         SLOT_SUBJECT, text);
    }
}

Test(backlog, holds_a_bounded_burst_and_keeps_its_order)
{
    struct backlog *backlog = backlog_create(&(struct consumer){.event = check_order});
    uint64_t sent = 0;
    send_until(backlog, &sent, 10);
    cr_assert_eq(received, 10);
    cr_assert_not(backlog_tick(backlog, true));
    send_until(backlog, &sent, 100000);
    cr_assert_eq(received, 10);
    while (backlog_tick(backlog, false))
        send_until(backlog, &sent, sent + 5);
    cr_assert_eq(received, sent);

    backlog_tick(backlog, true);
    send_until(backlog, &sent, 1000000);
    cr_assert_gt(received, 500000);
    cr_assert(backlog_tick(backlog, true));
    backlog_deliver_all(backlog);
    cr_assert_eq(received, sent);
    backlog_destroy(backlog);
}
