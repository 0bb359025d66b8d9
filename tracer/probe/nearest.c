#include "tracer/probe/nearest.h"

#include <ctype.h>

enum { LONGEST_COMPARED = 127, SLIP = 2, SHORTEST_PART = 4 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t height = strnlen(a, LONGEST_COMPARED), width = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= height; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            row[j] =
                least(least(row[j - 1], above[j]) + 1, above[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

/* The compiler's copy of a function, as "step.isra.0", or the name inside a C++ scope. */
static bool is_variant(const char *wanted, const char *name)
{
    const char *part = strstr(name, wanted);
    const char *after = part ? part + strlen(wanted) : NULL;
    return part && (part == name || part[-1] == ':') && (*after == '.' || !*after);
}

void nearest_offer(struct nearest *nearest, const char *name, bool favoured)
{
    const char *wanted = nearest->wanted;
    size_t distance = is_variant(wanted, name) ? 0 : edit_distance(wanted, name);
    nearest->likely_slip |= favoured && distance <= SLIP && 2 * distance < strlen(wanted);
    size_t rank = 2 * distance + !favoured;
    if (strlen(wanted) >= SHORTEST_PART && strcasestr(name, wanted))
        rank = least(rank, 2 * SLIP + !favoured);
    /* Among those of one rank, the distance still decides. */
    rank = rank * (LONGEST_COMPARED + 1) + distance;

    struct candidate *best = nearest->best;
    size_t place = NEAREST_COUNT;
    for (size_t i = NEAREST_COUNT; i-- > 0;) {
        if (best[i].name && strcmp(best[i].name, name) == 0)
            return;
        if (!best[i].name || rank < best[i].rank)
            place = i;
    }
    if (place == NEAREST_COUNT)
        return;
    free(best[NEAREST_COUNT - 1].name);
    memmove(best + place + 1, best + place, (NEAREST_COUNT - 1 - place) * sizeof *best);
    best[place] = (struct candidate){copy_string(name), rank};
}

void nearest_finish(struct nearest *nearest, struct buffer *out)
{
    for (size_t i = 0; i < NEAREST_COUNT && nearest->best[i].name; i++) {
        buffer_format(out, "%s%s", i ? ", " : "", nearest->best[i].name);
        free(nearest->best[i].name);
        nearest->best[i].name = NULL;
    }
}
