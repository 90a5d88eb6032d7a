// Prints the seconds that libdeflate takes for the named files. The first argument is a level, or 0 to inflate.
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <libdeflate.h>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;

static Bytes deflate(libdeflate_compressor *compressor, const Bytes &payload) {
    Bytes packed(libdeflate_deflate_compress_bound(compressor, payload.size()));
    packed.resize(libdeflate_deflate_compress(compressor, payload.data(), payload.size(), packed.data(), packed.size()));
    return packed;
}

int main(int argc, char **argv) {
    const int level = std::stoi(argv[1]);
    auto *compressor = libdeflate_alloc_compressor(level == 0 ? 6 : level);
    auto *decompressor = libdeflate_alloc_decompressor();
    std::vector<Bytes> payloads, streams;
    for (int i = 2; i < argc; i++) {
        std::ifstream file(argv[i], std::ios::binary);
        payloads.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    }
    auto start = std::chrono::steady_clock::now();
    for (const auto &payload : payloads) {
        streams.push_back(deflate(compressor, payload));
    }
    if (level == 0) {
        start = std::chrono::steady_clock::now();
        for (size_t i = 0; i < streams.size(); i++) {
            Bytes payload(payloads[i].size());
            if (libdeflate_deflate_decompress(decompressor, streams[i].data(), streams[i].size(), payload.data(), payload.size(), nullptr)) {
                return 1;
            }
        }
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
}
