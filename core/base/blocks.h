/* blocks.h: large blocks, straight from the system. Touching fresh memory costs more than
 * decompressing into it, so freed blocks stay here, joined with their neighbours, to be used
 * again at any size. For memory.c alone. */
#pragma once
#include <stddef.h>

enum { SV_LARGE_BLOCK_BYTES = 16 * 1024 };

/* The size of the block that would serve this request: whole pages. */
size_t sv_block_size(size_t wanted_bytes);

/* These take a result of sv_block_size. */
void *sv_block_reuse(size_t size_bytes); /* NULL if nothing idle is large enough */
void *sv_block_map(size_t size_bytes);   /* NULL if the system has no more */
void sv_block_put(void *block, size_t size_bytes);

size_t sv_blocks_idle_bytes(void);
/* Gives idle memory back to the system until no more than most_bytes are left. */
void sv_blocks_trim(size_t most_bytes);
