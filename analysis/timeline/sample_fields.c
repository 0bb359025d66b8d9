#include "analysis/timeline/sample_fields.h"

const struct sample_field sample_fields[SAMPLE_WORDS] = {
    {"user_time", "sampled CPU time (ms)", "user", true},
    {"system_time", "sampled CPU time (ms)", "system", true},
    {"resident_bytes", "sampled RSS (bytes)", "total", false},
    {"anonymous_resident_bytes", "sampled resident bytes", "anonymous", false},
    {"file_resident_bytes", "sampled resident bytes", "file", false},
    {"anonymous_mapped_bytes", "sampled mapped bytes", "anonymous", false},
    {"file_mapped_bytes", "sampled mapped bytes", "file", false},
    {"minor_faults", "sampled page faults", "minor", false},
    {"major_faults", "sampled page faults", "major", false},
    {"voluntary_switches", "sampled context switches", "voluntary", false},
    {"involuntary_switches", "sampled context switches", "involuntary", false},
    {"storage_read_bytes", "sampled storage bytes", "read", false},
    {"storage_written_bytes", "sampled storage bytes", "written", false},
};
