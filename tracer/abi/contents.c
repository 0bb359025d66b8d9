#include "tracer/abi/contents.h"

#include <fcntl.h>

bool call_returned_descriptor(const struct event *call)
{
    if (!event_succeeded(call))
        return false;
    if (syscall_row(call->call)->operation != OP_FCNTL)
        return syscall_row(call->call)->result == RESULT_FD;
    int64_t command = event_value(call, ROLE_COMMAND, -1);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}
