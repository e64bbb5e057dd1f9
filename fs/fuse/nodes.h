/* nodes.h: the inodes that the kernel knows. A directory has one node for as long as the kernel
 * remembers it, or a shell's working directory would go stale. A file has a node for each version,
 * so the page cache never mixes two. A node is only a name and a few numbers: it has a virtual
 * file only while it is open or held.
 *
 * Threads: any. A node stays valid while the kernel waits for a request on it, or it is open. */
#pragma once
#include <limits.h>

#include "core/catalog/catalog.h"

typedef struct sv_nodes sv_nodes;
typedef struct sv_node sv_node;

#define SV_UNKNOWN_SIZE UINT64_MAX

typedef enum { SV_NODE_DIRECTORY, SV_NODE_FILE, SV_NODE_STREAM } sv_node_kind;

typedef struct {
    sv_node_kind kind;
    uint64_t version;    /* 0 for a directory */
    uint64_t size_bytes; /* 0 for a directory or a stream; a file's may be SV_UNKNOWN_SIZE */
    struct timespec mtime;
    double valid_seconds; /* as in sv_entry */
} sv_node_facts;

sv_node_facts sv_facts_of_entry(const sv_entry *entry);

/* Whether a lookup gives the kernel a size other than the one that stat shows. */
static inline bool sv_facts_need_placeholder(const sv_node_facts *facts)
{
    return facts->kind == SV_NODE_STREAM || facts->size_bytes == SV_UNKNOWN_SIZE;
}

SV_MUST_USE sv_status sv_nodes_new(sv_nodes **out, sv_error *err);
/* Frees every node, whatever the kernel still holds. None may be open, other than by a hold.
 * Accepts NULL. */
void sv_nodes_free(sv_nodes *nodes);
sv_node *sv_nodes_root(sv_nodes *nodes);

/* Counts one lookup of the name, and gives the node that answers it. *facts gains a size that
 * only the node remembered. */
SV_MUST_USE sv_status sv_nodes_look_up(sv_nodes *nodes, sv_node *parent, const char *name,
                                       sv_node_facts *facts, sv_node **out, sv_error *err);
/* Counts one more lookup of a node that is open. */
sv_node_facts sv_nodes_look_up_again(sv_nodes *nodes, sv_node *node);
void sv_nodes_forget(sv_nodes *nodes, sv_node *node, uint64_t lookups);

/* The node's path, followed by the name if one is given, with a NUL after it. */
SV_MUST_USE sv_status sv_node_path(const sv_node *node, const char *name, sv_buffer *out,
                                   sv_error *err);
/* A hash of that path. */
uint64_t sv_node_hash(const sv_node *node, const char *name);
/* Tells apart nodes that had the same address. */
uint64_t sv_node_generation(const sv_node *node);
const sv_node *sv_node_parent(const sv_node *node); /* the root's is itself */

/* *file is the virtual file, retained, if the node is open or held; else NULL. */
sv_node_facts sv_nodes_facts(sv_nodes *nodes, const sv_node *node, sv_vfile **file);
/* Fixes the node to the version in *facts. False if it is already fixed to another. */
bool sv_nodes_bind(sv_nodes *nodes, sv_node *node, sv_node_facts *facts);
/* Records a bound file's size. False if it contradicts the size that the kernel was told. */
bool sv_nodes_set_size(sv_nodes *nodes, sv_node *node, uint64_t size_bytes);

/* The node retains the file until its last close. */
void sv_nodes_open(sv_nodes *nodes, sv_node *node, sv_vfile *file);
void sv_nodes_close(sv_nodes *nodes, sv_node *node);

/* Keeps the node open until sv_nodes_expire_holds has run twice, or until many others are held.
 */
void sv_nodes_hold(sv_nodes *nodes, sv_node *node, sv_vfile *file);
void sv_nodes_expire_holds(sv_nodes *nodes);

/* Notes that the directory may be someone's working directory. */
void sv_nodes_enter(sv_nodes *nodes, sv_node *directory);

typedef struct {
    const sv_node *parent; /* only an id: it may be gone */
    char name[PATH_MAX];
} sv_surplus;

/* Waits until there are too many nodes, and names the least recently used, which the kernel
 * should be asked to forget. False after sv_nodes_stop_waiting. */
bool sv_nodes_wait_for_surplus(sv_nodes *nodes, sv_surplus *out);
void sv_nodes_stop_waiting(sv_nodes *nodes);
/* Whether the kernel should drop all unused names below the named directory at once, because it
 * gains them faster than they can be dropped one by one. True at most twice a second. */
bool sv_nodes_wants_sweep(sv_nodes *nodes, const sv_node *parent, const char *name);
