#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "tests/support/shell.h"

Test(map, agrees_with_an_array)
{
    enum { KEYS = 300 };
    struct map map = {0};
    void *truth[KEYS] = {0};
    unsigned seed = 1;
    for (uintptr_t step = 1; step < 50000; step++) {
        uint64_t key = (uint64_t)rand_r(&seed) % KEYS;
        bool removing = rand_r(&seed) % 2;
        cr_assert(truth[key] == (removing ? map_remove(&map, key) : map_get(&map, key)));
        truth[key] = removing ? NULL : (void *)step;
        if (!removing)
            map_put(&map, key, truth[key]);
    }
    size_t seen = 0;
    MAP_FOR_EACH (entry, &map)
        seen += entry->value == truth[entry->key];
    assert_number(seen, map.count);
    map_free(&map);
}

Test(event_builder, keeps_attachments_when_its_storage_moves)
{
    struct event_builder builder = {0};
    struct event *event = builder_begin(&builder, EVENT_NOTE);
    builder_attach_string(&builder, ATTACH_STRING, 0, "odd");
    builder_attach_string(&builder, ATTACH_NAME, 1, "eight by");
    builder_room(&builder, 1 << 20);
    assert_str(event_string(event, ATTACH_STRING, 0), "odd");
    assert_str(event_string(event, ATTACH_NAME, 1), "eight by");
    assert_number((uintptr_t)event_string(event, ATTACH_NAME, 1) % 8, 0);
    builder_free(&builder);
}
