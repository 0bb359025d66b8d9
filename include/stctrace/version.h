#pragma once

#define STCTRACE_VERSION "0.2.0"
