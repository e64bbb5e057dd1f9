/* temporary.h: files that no path leads to, and that go with their last reference. */
#pragma once
#include "core/io/file.h"

/* Opens an empty, unlinked file in the directory; NULL stands for $TMPDIR, or else /tmp. */
SV_MUST_USE sv_status sv_temporary_open(const char *directory, int *descriptor, sv_error *err);

/* Writes all of the bytes at the offset. */
SV_MUST_USE sv_status sv_write_at(int descriptor, sv_bytes bytes, uint64_t offset, sv_error *err);

/* Reads exactly so many bytes at the offset. */
SV_MUST_USE sv_status sv_temporary_read(int descriptor, uint64_t offset, size_t size_bytes,
                                        uint8_t *to, sv_error *err);

/* These take the descriptor or the bytes, on failure too. */
SV_MUST_USE sv_status sv_file_of_descriptor(int descriptor, uint64_t size_bytes, sv_file **out,
                                            sv_error *err);
SV_MUST_USE sv_status sv_file_of_bytes(sv_buffer *bytes, sv_file **out, sv_error *err);
