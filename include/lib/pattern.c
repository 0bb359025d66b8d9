#include "stctrace/pattern.h"

#include <fnmatch.h>
#include <string.h>

struct stretch {
    const char *at, *end;
};

static bool match(struct stretch pattern, struct stretch text);

/* The next "|" or ")" outside inner brackets, or the end. */
static const char *end_of_choice(struct stretch pattern)
{
    for (int depth = 0; pattern.at < pattern.end && (depth || !strchr("|)", *pattern.at));
         pattern.at++)
        depth += (*pattern.at == '(') - (*pattern.at == ')');
    return pattern.at;
}

static bool match_group(struct stretch pattern, struct stretch text)
{
    struct stretch choices = {pattern.at + 2, pattern.end}, rest = choices;
    while ((rest.at = end_of_choice(rest)) < rest.end && *rest.at++ == '|')
        continue;
    if (*pattern.at == '?' && match(rest, text))
        return true;
    for (const char *end; choices.at < rest.at; choices.at = end + 1) {
        end = end_of_choice(choices);
        for (struct stretch after = text; after.at <= text.end; after.at++)
            if (match((struct stretch){choices.at, end}, (struct stretch){text.at, after.at}) &&
                (match(rest, after) ||
                 (*pattern.at == '+' && after.at > text.at && match(pattern, after))))
                return true;
    }
    return false;
}

/* Takes "?", "[a-z]" or a letter off the pattern. */
static bool match_letter(struct stretch *pattern, char letter)
{
    const char *start = pattern->at++;
    const char *bracket = *start == '[' ? memchr(start, ']', (size_t)(pattern->end - start)) : NULL;
    if (!bracket)
        return *start == '?' || *start == letter;
    pattern->at = bracket + 1;
    for (const char *at = start + 1; at < bracket; at++) {
        char first = *at;
        at += at + 2 < bracket && at[1] == '-' ? 2 : 0;
        if (letter >= first && letter <= *at)
            return true;
    }
    return false;
}

static bool match(struct stretch pattern, struct stretch text)
{
    while (pattern.at < pattern.end) {
        if (pattern.end - pattern.at > 2 && pattern.at[1] == '(' && strchr("@?+", *pattern.at))
            return match_group(pattern, text);
        if (*pattern.at == '*') {
            for (pattern.at++; text.at < text.end; text.at++)
                if (match(pattern, text))
                    return true;
        } else if (text.at == text.end || !match_letter(&pattern, *text.at++)) {
            return false;
        }
    }
    return text.at == text.end;
}

bool pattern_matches_unaided(const char *pattern, const char *text)
{
    return match((struct stretch){pattern, strchr(pattern, '\0')},
                 (struct stretch){text, strchr(text, '\0')});
}

bool pattern_matches(const char *pattern, const char *text)
{
#ifdef FNM_EXTMATCH
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
#else
    return pattern_matches_unaided(pattern, text);
#endif
}
