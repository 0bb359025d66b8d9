#include "stctrace/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "stctrace/clock.h"

/* Three significant digits, less any zeros after the point. */
static struct quantity rounded(double value, const char *unit)
{
    struct quantity result;
    snprintf(result.text, sizeof result.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, unit);
    return result;
}

struct quantity human_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1023.5; unit++)
        value /= 1024;
    return rounded(value, units[unit]);
}

struct quantity human_count(uint64_t count)
{
    struct quantity result = {0};
    char digits[24], *end = result.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

struct quantity human_time(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t seconds = nanoseconds / SECOND;
    struct quantity result;
    if (seconds >= 100) {
        bool hours = seconds >= 3600;
        uint64_t small = hours ? seconds / 60 : seconds;
        snprintf(result.text, sizeof result.text, "%u %s %u %s", (unsigned)(small / 60),
                 hours ? "h" : "min", (unsigned)(small % 60), hours ? "min" : "s");
        return result;
    }
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    return rounded(value, units[unit]);
}

struct quantity human_share(double fraction)
{
    struct quantity result;
    double percent = 100 * fraction;
    bool fine = (percent > 0 && percent < 9.95) || (percent > 99 && percent < 100);
    if (percent > 99.9 && percent < 100)
        percent = 99.9;
    snprintf(result.text, sizeof result.text, fine ? "%.1f%%" : "%.0f%%", percent);
    return result;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool parse_size(const char *text, uint64_t *bytes, bool *has_unit)
{
    static const char prefixes[] = "KMGTPE";
    uint64_t digits = 0, divisor = 1;
    bool after_point = false;
    if (!isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.')
            after_point = true;
        else if (__builtin_mul_overflow(digits, 10, &digits) ||
                 __builtin_add_overflow(digits, *text - '0', &digits) ||
                 __builtin_mul_overflow(divisor, after_point ? 10 : 1, &divisor))
            return false;
    }
    if (has_unit)
        *has_unit = *text != '\0';
    const char *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix) {
        if (__builtin_mul_overflow(digits, UINT64_C(1024) << 10 * (prefix - prefixes), &digits))
            return false;
        text += strcasecmp(text + 1, "iB") == 0 ? 2 : 1;
    }
    *bytes = digits / divisor;
    return digits % divisor == 0 && (!*text || strcasecmp(text, "B") == 0);
}
