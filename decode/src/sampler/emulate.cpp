// Runs kernel.cu as plain C++ for the tests, with a real thread for each of a block's threads.
//
// Usage: emulate FORMAT ROWS VOCAB BLOCK < masks-then-draws-then-logits > tokens

#include <atomic>
#include <barrier>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __shared__ static

struct Index {
    unsigned x;
};
static Index blockDim;
static thread_local Index blockIdx, threadIdx;
static std::barrier<>* block_barrier;

static void __syncthreads() { block_barrier->arrive_and_wait(); }
static float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
static unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }

// CUDA's atomic operations order nothing else, so these are relaxed.
static unsigned atomicAdd(unsigned* sum, unsigned amount) {
    return std::atomic_ref(*sum).fetch_add(amount, std::memory_order_relaxed);
}

static void atomicMax(unsigned long long* most, unsigned long long value) {
    std::atomic_ref shared(*most);
    auto seen = shared.load(std::memory_order_relaxed);
    while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
}

#include "kernel.cu"

template <typename T>
static std::vector<T> read_all(size_t count) {
    std::vector<T> values(count);
    if (std::fread(values.data(), sizeof(T), count, stdin) != count) std::exit(1);
    return values;
}

int main(int argc, char** argv) {
    if (argc != 5) return 2;
    const auto arg = [&](int i) { return static_cast<unsigned>(std::strtoul(argv[i], nullptr, 10)); };
    const unsigned format = arg(1), rows = arg(2), vocab = arg(3);
    blockDim.x = arg(4);
    const auto masks = read_all<unsigned>(size_t{rows} * ((vocab + 31) / 32));
    const auto draws = read_all<Draw>(rows);
    const auto logits = read_all<char>(size_t{rows} * vocab * (format == F32 ? 4 : 2));
    std::vector<unsigned> tokens(rows);

    std::barrier<> barrier(blockDim.x);
    block_barrier = &barrier;
    std::vector<std::thread> threads;
    for (unsigned thread = 0; thread < blockDim.x; thread++) {
        threads.emplace_back([&, thread] {
            threadIdx.x = thread;
            for (blockIdx.x = 0; blockIdx.x < rows; blockIdx.x++) {
                sgc_draw(logits.data(), masks.data(), draws.data(), tokens.data(), vocab, format);
                // The next block takes over the shared memory.
                __syncthreads();
            }
        });
    }
    for (auto& thread : threads) thread.join();
    std::fwrite(tokens.data(), sizeof(unsigned), rows, stdout);
}
