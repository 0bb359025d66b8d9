/* Short names for processes. Of a long command, the words that its fellows share go first. */
#include <ctype.h>
#include <xxhash.h>

#include "analysis/stats/results.h"

enum { NAME_LENGTH = 48, MAX_WORDS = 256 };

struct word {
    const char *text;
    size_t length;
    uint64_t key;
    bool dropped;
    unsigned interest;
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
        command->words[command->count++] = (struct word){text, length, key, .dropped = false};
        text += length + strspn(text + length, " ");
    }
}

/* One ellipsis at the end stands for all that is dropped. */
static void spell(const struct command *command, struct buffer *name)
{
    bool cut = false;
    name->size = 0;
    for (size_t i = 0; i < command->count; i++) {
        const struct word *word = &command->words[i];
        cut |= word->dropped;
        if (i && !word->dropped)
            buffer_add_byte(name, ' ');
        buffer_add(name, word->text, word->dropped ? 0 : word->length);
    }
    buffer_add_string(name, cut ? " ..." : "");
}

struct rank {
    struct word *word;
    uint64_t sharers;
};

/* Options say least, and the names of files most. What follows an option may be its value. */
enum { OF_AN_OPTION, OF_A_VALUE, OF_AN_OPERAND, OF_A_FILE_AS_VALUE, OF_A_FILE };

static unsigned interest_of(const struct word *word)
{
    const char *dot = memrchr(word->text, '.', word->length);
    bool value = word[-1].text[0] == '-';
    if (word->text[0] == '-')
        return OF_AN_OPTION;
    if (dot && dot > word->text && isalpha((unsigned char)dot[1]))
        return value ? OF_A_FILE_AS_VALUE : OF_A_FILE;
    return value ? OF_A_VALUE : OF_AN_OPERAND;
}

static int first_to_go(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = descending(a->sharers, b->sharers);
    order = order ? order : descending(b->word->interest, a->word->interest);
    return order ? order : a->word < b->word ? 1 : -1;
}

static void cut_folders(struct word *word)
{
    const char *slash = word->length > 1 ? memrchr(word->text, '/', word->length - 1) : NULL;
    if (slash && word->text[0] != '-') {
        bool quoted = strchr("'\"", word->text[0]) && word->text[word->length - 1] == word->text[0];
        word->length -= (size_t)(slash + 1 - word->text) + quoted;
        word->text = slash + 1;
    }
}

static uint64_t count_of(const struct map *counts, uint64_t key)
{
    return (uintptr_t)map_get(counts, key);
}

static uint64_t key_of_tail(const struct command *command, struct word word)
{
    cut_folders(&word);
    return XXH3_64bits_withSeed(word.text, word.length, ~command->words[0].key);
}

static bool is_repeated(const struct command *command, size_t index)
{
    for (size_t i = 1; i < index; i++)
        if (command->words[i].key == command->words[index].key)
            return true;
    return false;
}

/* A piece of an argument that has spaces, such as `values())`, means nothing alone. */
static bool is_fragment(const struct word *word)
{
    int depth = 0, quotes = 0;
    for (size_t i = 0; i < word->length; i++) {
        depth += (word->text[i] == '(') - (word->text[i] == ')');
        quotes += word->text[i] == '"';
    }
    return depth != 0 || quotes % 2 != 0;
}

static void shorten(struct command *command, const struct map *counts, struct buffer *name)
{
    struct rank ranks[MAX_WORDS];
    size_t count = 0;
    bool names_files = false;
    spell(command, name);
    if (name->size <= NAME_LENGTH)
        return;
    for (size_t i = command->count; i-- > 1;) {
        struct word *word = &command->words[i];
        uint64_t sharers = count_of(counts, word->key);
        word->interest = interest_of(word);
        word->dropped = is_repeated(command, i) || is_fragment(word);
        names_files |= !word->dropped && word->interest >= OF_A_FILE_AS_VALUE;
        if (!word->dropped)
            ranks[count++] = (struct rank){word, sharers};
        /* Of two paths with one last part, it is the folders that differ. */
        if (count_of(counts, key_of_tail(command, *word)) <= sharers)
            cut_folders(word);
    }
    qsort(ranks, count, sizeof *ranks, first_to_go);
    spell(command, name);
    uint64_t fellows = count_of(counts, command->words[0].key);
    for (size_t i = 0; i + 1 < count; i++) {
        /* Beside the name of a file, a stray option that all fellows have would only puzzle. */
        bool idle = names_files && ranks[i].sharers >= fellows &&
                    ranks[i].word->interest < OF_A_FILE_AS_VALUE;
        if (!idle && name->size <= NAME_LENGTH)
            break;
        ranks[i].word->dropped = true;
        spell(command, name);
    }
}

static void count_key(struct map *counts, uint64_t key)
{
    map_put(counts, key, (void *)(uintptr_t)(count_of(counts, key) + 1));
}

void results_name_processes(struct results *results)
{
    struct command *command = allocate(1, sizeof *command);
    struct map counts = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < results->processes.count; i++) {
        split(command, &results->processes.items[i]);
        for (size_t j = 0; j < command->count; j++) {
            if (is_repeated(command, j))
                continue;
            count_key(&counts, command->words[j].key);
            count_key(&counts, key_of_tail(command, command->words[j]));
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
