/* The input is a log. Form feeds divide it into the files of strace -ff. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size, *feed;
    size_t count = 1;
    bool may_be_recording = memmem(data, size, "STC", 3) != NULL;
    for (; count < MAX_FUZZ_FILES && (feed = memchr(data, '\f', (size_t)(end - data)));
         data = feed + 1)
        fuzz_write(count++, data, (size_t)(feed - data));
    fuzz_write(count, data, (size_t)(end - data));
    fuzz_replay(count, size, !may_be_recording);
    return 0;
}
