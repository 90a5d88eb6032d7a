/* Every function, with buffers of exact size so that valgrind sees any byte too many. */
#include "rnc.h"
#include <assert.h>
#include <string.h>

static void round_trip(size_t len, int letters, int method, int level, uint16_t key) {
    uint8_t *payload = malloc(len), *back = malloc(len), *stream;
    size_t stream_len, written;
    RncHeader header;
    for (size_t i = 0; i < len; i++) payload[i] = (uint8_t)(rand() % letters);

    assert(rnc_pack(payload, len, method, level, key, NULL, 0, &stream_len) == RNC_BUFFER_TOO_SMALL);
    assert(stream_len <= rnc_pack_bound(len));
    stream = malloc(stream_len);
    assert(rnc_pack(payload, len, method, level, key, stream, stream_len, NULL) == RNC_OK);
    assert(rnc_read_header(stream, stream_len, &header) == RNC_OK);
    assert(header.payload_len == len && header.stream_len == stream_len);
    assert(header.method == method && header.keyed == (key != 0));
    assert(rnc_unpack(stream, stream_len, key, back, len, &written) == RNC_OK);
    assert(written == len && memcmp(payload, back, len) == 0);

    if (len > 100) {
        assert(rnc_unpack(stream, stream_len, key, back, len - 1, NULL) == RNC_BUFFER_TOO_SMALL);
        assert(rnc_unpack(stream, stream_len - 1, key, back, len, NULL) == RNC_CUT_SHORT);
        assert(!key || rnc_unpack(stream, stream_len, 0, back, len, NULL) == RNC_KEY_NEEDED);
        assert(!key || rnc_unpack(stream, stream_len, key ^ 1, back, len, NULL) == RNC_WRONG_KEY);
        stream[30] ^= 1;
        assert(rnc_unpack(stream, stream_len, key, back, len, NULL) == RNC_BAD_CRC);
    }
    free(payload), free(back), free(stream);
}

int main(void) {
    const size_t lengths[] = {0, 1, 5000};
    const int levels[] = {RNC_LEVEL_FAST, RNC_LEVEL_NORMAL, RNC_LEVEL_MAX, RNC_LEVEL_PROPACK, RNC_FAVOR_SPEED};
    const uint8_t plain[] = "not packed, and long enough";
    uint8_t buffer[99];
    RncHeader header;

    for (int run = 0; run < 60; run++)
        round_trip(lengths[run % 3], run & 2 ? 256 : 4, 1 + run % 2, levels[run % 5], run % 7 ? 0 : 0x1234);

    assert(rnc_read_header(plain, sizeof plain, &header) == RNC_NOT_RNC);
    assert(rnc_read_header(NULL, 18, &header) == RNC_BAD_ARGUMENT);
    assert(rnc_read_header(plain, sizeof plain, NULL) == RNC_BAD_ARGUMENT);
    assert(rnc_pack(plain, sizeof plain, 3, 0, 0, buffer, sizeof buffer, NULL) == RNC_BAD_ARGUMENT);
    assert(rnc_pack(plain, sizeof plain, 1, 9, 0, buffer, sizeof buffer, NULL) == RNC_BAD_ARGUMENT);
    assert(rnc_pack(plain, sizeof plain, 1, 0, 0, NULL, sizeof buffer, NULL) == RNC_BAD_ARGUMENT);
    assert(strstr(rnc_error_text(RNC_KEY_NEEDED), "key") && strlen(rnc_error_text(-1)) > 0);
    return 0;
}
