/* Short names for processes. Of a long command, the words that its fellows share go first. */
#include <xxhash.h>

#include "analysis/stats/results.h"

enum { NAME_LENGTH = 48, MAX_WORDS = 256 };

struct word {
    const char *text;
    size_t length;
    uint64_t key;
    bool dropped;
};

struct command {
    struct word words[MAX_WORDS];
    size_t count;
};

/* The program goes by its own name, and a word's key is of the word and that name. */
static void split(struct command *command, const struct process_result *process)
{
    const char *text = process->totals->title ? process->totals->title : process->process->command;
    const char *slash = memrchr(text, '/', strcspn(text, " "));
    command->count = 0;
    for (text = slash && slash[1] ? slash + 1 : text; *text && command->count < MAX_WORDS;) {
        size_t length = strcspn(text, " ");
        uint64_t key =
            XXH3_64bits_withSeed(text, length, command->count ? command->words[0].key : 0);
        command->words[command->count++] = (struct word){text, length, key, false};
        text += length + strspn(text + length, " ");
    }
}

static void spell(const struct command *command, struct buffer *name)
{
    name->size = 0;
    for (size_t i = 0; i < command->count; i++) {
        const struct word *word = &command->words[i];
        if (word->dropped && word[-1].dropped)
            continue;
        if (i)
            buffer_add_byte(name, ' ');
        buffer_add(name, word->dropped ? "..." : word->text, word->dropped ? 3 : word->length);
    }
}

struct rank {
    struct word *word;
    uint64_t sharers;
};

/* An option says less than an operand, and that less than the name of a file. */
static uint64_t interest_of(const struct word *word)
{
    return word->text[0] == '-' ? 0 : memchr(word->text, '.', word->length) ? 2 : 1;
}

static int first_to_go(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = descending(a->sharers, b->sharers);
    order = order ? order : descending(interest_of(b->word), interest_of(a->word));
    return order ? order : a->word < b->word ? 1 : -1;
}

static void cut_folders(struct word *word)
{
    const char *slash = word->length > 1 ? memrchr(word->text, '/', word->length - 1) : NULL;
    if (slash && word->text[0] != '-') {
        word->length -= (size_t)(slash + 1 - word->text);
        word->text = slash + 1;
    }
}

static void shorten(struct command *command, const struct map *counts, struct buffer *name)
{
    struct rank ranks[MAX_WORDS];
    size_t count = 0;
    spell(command, name);
    if (name->size <= NAME_LENGTH)
        return;
    for (size_t i = 1; i < command->count; i++) {
        struct word *word = &command->words[i];
        ranks[count++] = (struct rank){word, (uintptr_t)map_get(counts, word->key)};
        /* Of two paths with one last part, it is the folders that differ. */
        struct word tail = *word;
        cut_folders(&tail);
        uint64_t tail_key = XXH3_64bits_withSeed(tail.text, tail.length, ~command->words[0].key);
        if ((uintptr_t)map_get(counts, tail_key) <= ranks[count - 1].sharers)
            *word = tail;
    }
    qsort(ranks, count, sizeof *ranks, first_to_go);
    spell(command, name);
    for (size_t i = 0; i + 1 < count && name->size > NAME_LENGTH; i++) {
        ranks[i].word->dropped = true;
        spell(command, name);
    }
}

static void count_key(struct map *counts, uint64_t key)
{
    map_put(counts, key, (void *)((uintptr_t)map_get(counts, key) + 1));
}

void results_name_processes(struct results *results)
{
    struct command *command = allocate(1, sizeof *command);
    struct map counts = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < results->processes.count; i++) {
        split(command, &results->processes.items[i]);
        for (size_t j = 1; j < command->count; j++) {
            struct word tail = command->words[j];
            count_key(&counts, tail.key);
            cut_folders(&tail);
            count_key(&counts,
                      XXH3_64bits_withSeed(tail.text, tail.length, ~command->words[0].key));
        }
    }
    for (size_t i = 0; i < results->processes.count; i++) {
        split(command, &results->processes.items[i]);
        shorten(command, &counts, &name);
        results->processes.items[i].name = arena_string(&results->arena, buffer_string(&name));
    }
    buffer_free(&name);
    map_free(&counts);
    free(command);
}
