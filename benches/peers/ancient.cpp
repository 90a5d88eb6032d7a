// Unpacks the named files with libancient, checksums on, and prints the seconds of the quickest pass.
#include <algorithm>
#include <ancient/ancient.hpp>
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

int main(int argc, char **argv) {
    std::vector<std::vector<uint8_t>> streams;
    for (int i = 1; i < argc; i++) {
        std::ifstream file(argv[i], std::ios::binary);
        streams.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    }
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (int pass = 0; pass < 15; pass++) {
        const auto start = std::chrono::steady_clock::now();
        for (const auto &stream : streams) {
            ancient::Decompressor(stream, true, true).decompress(true);
        }
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    std::cout << best.count() << '\n';
}
