/* MT19937, drawn from as NumPy does, so that CACHEUS makes the choices of its authors' code. */
#pragma once

#include <stdint.h>

enum { TWISTER_WORDS = 624, TWISTER_MIDDLE = 397 };

struct twister {
    uint32_t words[TWISTER_WORDS];
    uint32_t at;
};

static inline void twister_seed(struct twister *twister, uint32_t seed)
{
    twister->at = 0;
    for (uint32_t i = 0; i < TWISTER_WORDS; i++) {
        twister->words[i] = seed;
        seed = 1812433253U * (seed ^ seed >> 30) + i + 1;
    }
}

static inline uint32_t twister_wrap(uint32_t index)
{
    return index < TWISTER_WORDS ? index : index - TWISTER_WORDS;
}

static inline uint32_t twister_word(struct twister *twister)
{
    uint32_t at = twister->at, *words = twister->words;
    twister->at = twister_wrap(at + 1);
    uint32_t joined = (words[at] & 0x80000000U) | (words[twister->at] & 0x7fffffffU);
    uint32_t word =
        words[twister_wrap(at + TWISTER_MIDDLE)] ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0dfU);
    words[at] = word;
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680U;
    word ^= word << 15 & 0xefc60000U;
    return word ^ word >> 18;
}

/* From 0 up to 1. */
static inline double twister_fraction(struct twister *twister)
{
    uint32_t high = twister_word(twister) >> 5, low = twister_word(twister) >> 6;
    return high * 0x1p-27 + low * 0x1p-53;
}
