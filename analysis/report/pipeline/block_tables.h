/* cache.csv, and the Python pipeline's blkdf1 to blkdf4 if --tables asks for them. */
#pragma once

#include "analysis/blocks/block_results.h"

bool write_block_tables(const struct block_results *results, struct failure *failure);
