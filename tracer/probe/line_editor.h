/* libedit on a thread of its own, so that tracing goes on while a line is being typed. */
#pragma once

#include "stctrace/failure.h"

struct line_editor;

/* `words` are completed by Tab, and end with NULL. It shows no prompt yet. */
struct line_editor *line_editor_start(int input, int output, const char *const *words,
                                      struct failure *failure);

/* Gives each line with its newline, and the end of the file after Ctrl-D. */
int line_editor_lines(const struct line_editor *editor);

/* Asks for one line. The terminal is the editor's until that has come. */
void line_editor_prompt(struct line_editor *editor);

/* Leaves the terminal as it was found. */
void line_editor_stop(struct line_editor *editor);
