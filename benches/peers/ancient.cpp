// Unpacks the named files with libancient, checksums on, and prints the seconds that it took.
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
    const auto start = std::chrono::steady_clock::now();
    for (const auto &stream : streams) {
        ancient::Decompressor(stream, true, true).decompress(true);
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
}
