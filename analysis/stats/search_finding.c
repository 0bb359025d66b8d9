/* The finding about a search list: which list it is, and how to change it. */
#include "analysis/stats/findings.h"
#include "stctrace/units.h"

enum {
    MIN_MISSES = 150,
    MIN_MISSES_IN_A_PLACE = 3, /* A list is tried again and again, and a scan is not. */
    PLACES_NAMED = 4,
};

static const struct {
    const char *sought, *setting;
} kinds[SEARCH_KINDS] = {
    [SEARCH_OTHER] = {"files", "its search list"},
    [SEARCH_PROGRAMS] = {"programs", "PATH"},
    [SEARCH_LIBRARIES] = {"libraries", "LD_LIBRARY_PATH or the RUNPATH"},
    [SEARCH_HEADERS] = {"headers", "the -I options"},
    [SEARCH_PERL] = {"Perl modules", "PERL5LIB or @INC"},
    [SEARCH_PYTHON] = {"Python files", "PYTHONPATH or sys.path"},
    [SEARCH_RUBY] = {"Ruby files", "RUBYLIB or $LOAD_PATH"},
};

static bool is_costly(const struct search_list *list)
{
    uint64_t repeated = 0, tried = 0;
    for (size_t i = 0; i < list->places.count; i++) {
        uint64_t misses = list->places.items[i].misses;
        tried += misses;
        repeated += misses >= MIN_MISSES_IN_A_PLACE ? misses : 0;
    }
    bool many_names = list->names[COUNT_OF(list->names) - 1];
    return list->misses >= MIN_MISSES && 2 * repeated > tried &&
           (list->kind != SEARCH_OTHER || many_names);
}

static bool is_listed(const struct search_list *list, const struct search_place *place)
{
    (void)list;
    return place->misses >= MIN_MISSES_IN_A_PLACE || place->hits;
}

/* No option takes these out of a compiler's or an interpreter's list. */
static bool is_built_in(const struct search_list *list, const struct search_place *place)
{
    return list->kind != SEARCH_PROGRAMS && list->kind != SEARCH_OTHER &&
           (strncmp(place->path, "/usr/", 5) == 0 || strncmp(place->path, "/lib", 4) == 0 ||
            strncmp(place->path, "/etc/", 5) == 0);
}

static bool is_useless(const struct search_list *list, const struct search_place *place)
{
    return is_listed(list, place) && !place->hits && !is_built_in(list, place);
}

/* Of the directory that holds them all, with its slash; 0 if that would save little. */
static int common_length(const char *const *paths, size_t count)
{
    enum { WORTH_SAVING = 10 };
    size_t length = strlen(paths[0]);
    for (size_t i = 0; i < count; i++)
        while (length && (paths[0][length - 1] != '/' || strncmp(paths[0], paths[i], length) != 0))
            length--;
    return count > 1 && length >= WORTH_SAVING ? (int)length : 0;
}

/* As in "/opt/app/{a, b} and 3 more". Returns how many there are. */
static size_t name_places(struct buffer *text, const struct search_list *list,
                          bool (*wanted)(const struct search_list *, const struct search_place *))
{
    const char *named[PLACES_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < list->places.count; i++)
        if (wanted(list, &list->places.items[i]) && count++ < PLACES_NAMED)
            named[count - 1] = list->places.items[i].path;
    int common = count ? common_length(named, MIN(count, PLACES_NAMED)) : 0;
    if (common)
        buffer_format(text, "%.*s{", common, named[0]);
    for (size_t i = 0; i < count && i < PLACES_NAMED; i++)
        buffer_format(text, "%s%s", i ? ", " : "", named[i] + common);
    if (common)
        buffer_add_byte(text, '}');
    if (count > PLACES_NAMED)
        buffer_format(text, " and %s more", human_count(count - PLACES_NAMED).text);
    return count;
}

static char *word_cure(const struct search_list *list, const struct search_place *best)
{
    struct buffer cure = {0}, useless = {0};
    const char *setting = kinds[list->kind].setting;
    size_t count = name_places(&useless, list, is_useless);
    if (count)
        buffer_format(&cure, "Nothing was found in %s: take %s out of %s.", buffer_string(&useless),
                      count > 1 ? "them" : "it", setting);
    else if (best && best != list->places.items && !is_built_in(list, best))
        buffer_format(&cure, "Put %s first in %s, if it hides nothing there.", best->path, setting);
    else if (list->kind == SEARCH_HEADERS)
        buffer_add_string(&cure, "No directory can be dropped from the list, but a precompiled "
                                 "header or ccache would spare the search.");
    else
        buffer_add_string(&cure, "No directory can be dropped from the list: search less often, "
                                 "or give full paths.");
    buffer_free(&useless);
    return buffer_string(&cure);
}

static void word_finding(struct finding *finding, const struct search_list *list)
{
    struct buffer subject = {0}, evidence = {0};
    const struct search_place *best = NULL;
    for (size_t i = 0; i < list->places.count; i++)
        if (list->places.items[i].hits > (best ? best->hits : 0))
            best = &list->places.items[i];
    name_places(&subject, list, is_listed);
    buffer_format(&evidence, "%s lookups failed in %s searches%s%s for %s, such as %s",
                  human_count(list->misses).text, human_count(list->searches).text,
                  list->shared || list->program[0] ? " by " : "",
                  list->shared ? "several programs" : list->program, kinds[list->kind].sought,
                  list->first_name);
    if (best)
        buffer_format(&evidence, "; %s ended in %s", human_count(best->hits).text, best->path);
    finding->subject = buffer_string(&subject);
    finding->evidence = buffer_string(&evidence);
    finding->cure = word_cure(list, best);
}

struct finding find_search_list(const struct results *results)
{
    const struct search_lists *all = &results->tally->threads.search_lists;
    const struct search_list *worst = NULL;
    struct finding finding = {0};
    for (size_t i = 0; i < all->lists.count; i++) {
        const struct search_list *list = all->lists.items[i];
        if (!is_costly(list))
            continue;
        finding.subjects++;
        finding.calls += list->misses;
        finding.cost =
            add_capped(finding.cost, waste_of(results, list->misses, 1, list->time).cost);
        if (!worst || list->misses > worst->misses)
            worst = list;
    }
    if (!worst || 10 * finding.calls < results->tally->lookups.attempts)
        return (struct finding){0};
    word_finding(&finding, worst);
    finding.process = results->process_by_id[worst->process];
    return finding;
}
