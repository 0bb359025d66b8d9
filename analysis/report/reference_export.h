/* --export-refs: the block references, as libCacheSim reads them. */
#pragma once

#include "analysis/blocks/block_study.h"

/* The caller checks the stream for errors. */
bool references_export(struct block_study *study, FILE *stream, struct failure *failure);
