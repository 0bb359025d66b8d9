/* Of the frames that have a language of their own, which is the user's? */
#pragma once

#include "stctrace/effect.h"

/*
 * The innermost Python, JavaScript or Java frame outside the language's library and installed
 * packages, or failing that the one nearest to being so. NULL if the stack has no such frames.
 */
const struct frame *own_code_frame(const struct frame *innermost);
