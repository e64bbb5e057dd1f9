#include "core/table/iceberg/decompress.h"

#include "core/base/numbers.h"
#include "core/io/library.h"

/* Deflate and Snappy cannot shrink anything further; nor does any codec shrink real metadata so. */
enum { GREATEST_RATIO = 1100 };

/* Only Avro files use these two libraries, and rarely; so a build does not need their headers. */
int BZ2_bzBuffToBuffDecompress(char *to, unsigned *to_size, const char *from, unsigned from_size,
                               int saves_memory, int verbosity);
int lzma_stream_buffer_decode(uint64_t *memory_limit, uint32_t flags, const void *allocator,
                              const uint8_t *from, size_t *from_position, size_t from_size,
                              uint8_t *to, size_t *to_position, size_t to_size);

#define BZIP2_FUNCTIONS(each) each(BZ2_bzBuffToBuffDecompress)
#define XZ_FUNCTIONS(each) each(lzma_stream_buffer_decode)
SV_LAZY_LIBRARY(bzip2, "libbz2.so.1", BZIP2_FUNCTIONS);
SV_LAZY_LIBRARY(xz, "liblzma.so.5", XZ_FUNCTIONS);

struct sv_metadata_codec {
    const char *name;
    /* Takes the room in to->size, and leaves the output's size there. */
    sv_status (*read)(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to, sv_error *err);
    sv_codec usual;
};

static sv_status read_usual(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to,
                            sv_error *err)
{
    return sv_decompress(codec->usual, from, to->data, to->size, &to->size, err);
}

/* A big-endian checksum of the decompressed bytes follows them. */
static sv_status read_snappy(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to,
                             sv_error *err)
{
    from.size -= SV_MIN(from.size, sizeof(uint32_t));
    SV_TRY(read_usual(codec, from, to, err));
    if (__builtin_bswap32(sv_load_u32(from.data + from.size)) !=
        sv_crc32((sv_bytes){to->data, to->size}))
        return sv_fail(err, SV_CORRUPT, "snappy data does not match its checksum");
    return SV_OK;
}

static sv_status read_bzip2(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to,
                            sv_error *err)
{
    SV_TRY(sv_library_load(&bzip2_library, err));
    unsigned size = (unsigned)to->size;
    int result = bzip2.BZ2_bzBuffToBuffDecompress((char *)to->data, &size, (const char *)from.data,
                                                  (unsigned)from.size, 0, 0);
    to->size = size;
    return result == 0 ? SV_OK : sv_fail(err, SV_CORRUPT, "damaged %s data", codec->name);
}

static sv_status read_xz(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to,
                         sv_error *err)
{
    SV_TRY(sv_library_load(&xz_library, err));
    uint64_t window_bytes = 65 * SV_MIB; /* enough for the highest preset; only used pages count */
    size_t used = 0, made = 0;
    int result = xz.lzma_stream_buffer_decode(&window_bytes, 0, NULL, from.data, &used, from.size,
                                              to->data, &made, to->size);
    to->size = made;
    return result == 0 ? SV_OK : sv_fail(err, SV_CORRUPT, "damaged %s data", codec->name);
}

const sv_metadata_codec *sv_metadata_codec_named(sv_bytes name)
{
    static const sv_metadata_codec codecs[] = {{"null", read_usual, SV_CODEC_NONE},
                                               {"deflate", read_usual, SV_CODEC_DEFLATE},
                                               {"zstandard", read_usual, SV_CODEC_ZSTD},
                                               {"gzip", read_usual, SV_CODEC_GZIP},
                                               {"snappy", read_snappy, SV_CODEC_SNAPPY},
                                               {"bzip2", read_bzip2, SV_CODEC_NONE},
                                               {"xz", read_xz, SV_CODEC_NONE}};
    for (size_t i = 0; i < SV_COUNT_OF(codecs); i++)
        if (sv_bytes_equal(name, sv_bytes_of(codecs[i].name)))
            return &codecs[i];
    return NULL;
}

/* A codec reports too little room as damage, so the room is raised until it cannot be the cause. */
sv_status sv_decompress_unsized(const sv_metadata_codec *codec, sv_bytes from, sv_buffer *to,
                                sv_error *err)
{
    size_t most_bytes = SV_MIN(from.size * GREATEST_RATIO + SV_MIB, SV_MAX_METADATA_BYTES);
    size_t room_bytes = SV_MIN(SV_MAX(from.size * 8 + 4 * SV_KIB, to->capacity), most_bytes);
    for (bool has_failed = false;; has_failed = true) {
        to->size = 0;
        if (sv_buffer_reserve(to, room_bytes, err) != SV_OK) {
            if (has_failed)
                sv_error_prefix(err, "%s data is damaged or too large", codec->name);
            return SV_NO_MEMORY;
        }
        to->size = room_bytes;
        sv_status status = codec->read(codec, from, to, err);
        if (status == SV_CORRUPT && room_bytes == SV_MAX_METADATA_BYTES)
            return sv_fail(err, SV_TOO_BIG,
                           "%s data is damaged or larger than the limit of %zu MiB", codec->name,
                           SV_MAX_METADATA_BYTES / SV_MIB);
        if (status != SV_CORRUPT || room_bytes == most_bytes)
            return status;
        room_bytes = SV_MIN(room_bytes * 3, most_bytes);
    }
}
