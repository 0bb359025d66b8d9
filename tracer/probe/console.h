/* --console: commands from a terminal or a pipe, obeyed between stops. */
#pragma once

#include "tracer/capture/state.h"
#include "tracer/probe/probes.h"

struct console;

/* Takes over standard input, and leaves /dev/null in its place for the command. */
struct console *console_open(struct probes *probes, struct failure *failure);

/* The program is ready for probes. Commands that are waiting in a pipe run before it does. */
void console_start(struct console *console);

/* Obeys the commands that have come. Returns the time by which to call it again. */
int64_t console_poll(struct console *console);

/* Prints the hits that nobody has asked for yet, and gives the terminal back. */
void console_close(struct console *console);

/* A line on standard error. */
void console_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
