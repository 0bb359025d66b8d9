#pragma once

#define STCTRACE_VERSION "0.1.0"
