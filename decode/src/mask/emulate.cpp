// Runs kernel.cu as plain C++, one simulated thread after another, for the tests.
//
// Usage: emulate BYTES ROWS VOCAB NEVER GRID_X GRID_Y BLOCK < masks-then-logits > logits

#include <cstdio>
#include <cstdlib>
#include <vector>

#define __device__
#define __global__
static struct {
    unsigned x, y;
} gridDim, blockDim, blockIdx, threadIdx;

#include "kernel.cu"

template <typename T>
static std::vector<T> read(size_t count) {
    std::vector<T> values(count);
    if (std::fread(values.data(), sizeof(T), count, stdin) != count) std::exit(1);
    return values;
}

template <typename Bits>
static void launch(void (*kernel)(Bits*, const unsigned*, unsigned, unsigned, unsigned),
                   unsigned rows, unsigned vocab, unsigned never) {
    const auto mask = read<unsigned>(size_t{rows} * ((vocab + 31) / 32));
    auto logits = read<Bits>(size_t{rows} * vocab);
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
                kernel(logits.data(), mask.data(), rows, vocab, never);
    std::fwrite(logits.data(), sizeof(Bits), logits.size(), stdout);
}

int main(int argc, char** argv) {
    if (argc != 8) return 2;
    const auto arg = [&](int i) { return static_cast<unsigned>(std::strtoul(argv[i], nullptr, 10)); };
    gridDim = {arg(5), arg(6)};
    blockDim = {arg(7), 1};
    if (arg(1) == 4) {
        launch(sgc_mask_32, arg(2), arg(3), arg(4));
    } else {
        launch(sgc_mask_16, arg(2), arg(3), arg(4));
    }
}
