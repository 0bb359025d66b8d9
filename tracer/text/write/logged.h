/* A value for which there is only the text of someone's log. Any bytes at all are survived. */
#pragma once

#include "tracer/abi/printer.h"
#include "tracer/text/read/span.h"

void print_logged(struct printer *printer, struct span text);
