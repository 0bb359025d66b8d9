#include "analysis/model/mappings.h"

#include "tests/support/shell.h"

enum { PAGE = 4096, PAGES = 64 };

Test(mappings, agree_with_a_table_of_pages)
{
    struct link links[3];
    struct mapping pages[PAGES] = {0};
    struct address_space *space = space_copy(NULL);
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint64_t first = (uint64_t)rand_r(&seed) % PAGES, offset = (uint64_t)round * PAGE;
        uint64_t count = 1 + (uint64_t)rand_r(&seed) % (PAGES - first) / 4;
        struct link *link = round % 4 < 3 ? &links[round % 4] : NULL;
        space_map(space,
                  (struct mapping){first * PAGE, end_of_pages(first * PAGE, count * PAGE - 100),
                                   offset, .link = link});
        for (uint64_t i = 0; i < count; i++)
            pages[first + i] = (struct mapping){.offset = offset + i * PAGE, .link = link};
        for (uint64_t page = 0; page < PAGES; page++) {
            const struct mapping *found = space_find(space, page * PAGE);
            if ((found ? found->link : NULL) != pages[page].link ||
                (found && found->offset + page * PAGE - found->start != pages[page].offset))
                cr_assert_fail("page %d in round %d", (int)page, round);
        }
    }
    space_release(space);
}
