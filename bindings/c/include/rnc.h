/* Rob Northen Compression. Generated from src/lib.rs: do not edit. Any thread may call any function. */

#ifndef RNC_H
#define RNC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/*
 Success.
 */
#define RNC_OK 0

/*
 A pointer is null, or a method or a level is unknown.
 */
#define RNC_BAD_ARGUMENT 1

/*
 The input does not start with a stream.
 */
#define RNC_NOT_RNC 2

/*
 The input ends before its stream does.
 */
#define RNC_CUT_SHORT 3

/*
 The packed bytes or the payload do not have their checksum.
 */
#define RNC_BAD_CRC 4

/*
 The packed bytes make no sense.
 */
#define RNC_DAMAGED 5

/*
 The stream has a key, and none was given.
 */
#define RNC_KEY_NEEDED 6

/*
 The key is wrong.
 */
#define RNC_WRONG_KEY 7

/*
 The output does not fit in the buffer.
 */
#define RNC_BUFFER_TOO_SMALL 8

/*
 The payload is over 2 GiB, or there is not enough memory for it.
 */
#define RNC_TOO_LARGE 9

/*
 A bug in the library.
 */
#define RNC_INTERNAL_ERROR 10

/*
 Within 1% of the smallest output. The default of the command line.
 */
#define RNC_LEVEL_NORMAL 0

/*
 The quickest level.
 */
#define RNC_LEVEL_FAST 1

/*
 The smallest output.
 */
#define RNC_LEVEL_MAX 2

/*
 Exactly what ProPack writes.
 */
#define RNC_LEVEL_PROPACK 3

/*
 Add this to a level for the stream that a 68000 unpacks quickest, among those no larger than ProPack's.
 */
#define RNC_FAVOR_SPEED 256

/*
 What a stream says about itself. A field that its format lacks is 0.
 */
typedef struct RncHeader {
  /*
   The unpacked length.
   */
  size_t payload_len;
  /*
   The length of the whole stream, header included.
   */
  size_t stream_len;
  uint16_t payload_crc;
  uint16_t packed_crc;
  /*
   1, 2, or 0 for stored.
   */
  uint8_t method;
  uint8_t leeway;
  uint8_t chunk_count;
  bool keyed;
  bool locked;
} RncHeader;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/*
 Reads the header at the front of `stream`. The first 22 bytes are enough, but for the old formats and the wrappers.

 # Safety
 `stream` points at `stream_len` bytes, and `header` at a struct to fill.
 */
int rnc_read_header(const uint8_t *stream,
                    size_t stream_len,
                    struct RncHeader *header);

/*
 Unpacks the stream at the front of `stream` into `buffer`, and checks both CRCs. A `key` of 0 is none.
 Unless it is null, `written` gets the payload's length, also with `RNC_BUFFER_TOO_SMALL`.

 # Safety
 `stream` points at `stream_len` bytes, and `buffer` at `capacity` other bytes.
 */
int rnc_unpack(const uint8_t *stream,
               size_t stream_len,
               uint16_t key,
               uint8_t *buffer,
               size_t capacity,
               size_t *written);

/*
 A capacity that is enough for `rnc_pack` of any payload of this length.
 */
size_t rnc_pack_bound(size_t payload_len);

/*
 Packs `payload` into `buffer` with `method` 1 or 2, at one of the `RNC_LEVEL` levels. A `key` of 0 is none.
 Unless it is null, `written` gets the stream's length, also with `RNC_BUFFER_TOO_SMALL`.

 # Safety
 `payload` points at `payload_len` bytes, and `buffer` at `capacity` other bytes.
 */
int rnc_pack(const uint8_t *payload,
             size_t payload_len,
             int method,
             int level,
             uint16_t key,
             uint8_t *buffer,
             size_t capacity,
             size_t *written);

/*
 The words for a status. The string is static.
 */
const char *rnc_error_text(int status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RNC_H */
