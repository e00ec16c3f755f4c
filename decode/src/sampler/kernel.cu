// Draws one token from each row of logits, among those that the row's packed mask allows.
//
// A block owns a row, and any block size is correct. Nothing is sorted. Each token has a key that
// orders it by its logit and then by its id, and a search over the key's bytes finds the token at
// which a running sum, taken from the best token down, passes a target. That one search gives the
// last token of top-k, the last token of top-p, and the draw. Weights are whole numbers, so their
// sums do not depend on the order in which threads add them.

typedef unsigned long long u64;

// A key is the logit's 32 bits over 24 bits for the id. No token's key is 0.
#define TOKEN_BITS 24
#define TOKEN_MASK ((1u << TOKEN_BITS) - 1)
#define KEY_BITS (32 + TOKEN_BITS)
#define BINS 256
#define NO_TOKEN 0xffffffffu

enum Format { F32, F16, BF16 };

struct Draw {
    float inverse_temperature;  // 0 asks for the best token.
    float log_min_p;
    float top_p;
    unsigned top_k;    // 0 keeps all.
    unsigned uniform;  // A random share of 2 to the 32nd.
};

struct Row {
    const void* logits;
    const unsigned* mask;
    unsigned vocab;
    unsigned format;
    Draw draw;
    float best_logit;
    u64 lowest_key;  // The filters so far have dropped every token below it.
};

__device__ float widen_f16(unsigned bits) {
    const unsigned magnitude = bits & 0x7fff;
    const unsigned bias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const float normal = __uint_as_float((magnitude << 13) + (bias << 23));
    const float value = magnitude < 0x400 ? magnitude / 16777216.0f : normal;
    return bits & 0x8000 ? -value : value;
}

__device__ float stored_logit(const Row& row, unsigned token) {
    if (row.format == F32) return static_cast<const float*>(row.logits)[token];
    const unsigned bits = static_cast<const unsigned short*>(row.logits)[token];
    return row.format == F16 ? widen_f16(bits) : __uint_as_float(bits << 16);
}

// Infinities become the largest finite values, as on the host.
__device__ float finite_logit(const Row& row, unsigned token) {
    return fminf(fmaxf(stored_logit(row, token), -3.402823466e38f), 3.402823466e38f);
}

__device__ bool is_allowed(const Row& row, unsigned token) {
    return row.mask[token / 32] >> (token % 32) & 1;
}

__device__ u64 key_of(float logit, unsigned token) {
    const unsigned bits = __float_as_uint(logit);
    const unsigned ordered = bits >> 31 ? ~bits : bits | 0x80000000u;
    return static_cast<u64>(ordered) << TOKEN_BITS | (TOKEN_MASK - token);
}

__device__ unsigned token_of(u64 key) {
    return TOKEN_MASK - static_cast<unsigned>(key & TOKEN_MASK);
}

// The best token weighs 2 to the 32nd, and one that min-p drops weighs nothing.
__device__ u64 weight_of(const Row& row, float logit) {
    const float exponent = (logit - row.best_logit) * row.draw.inverse_temperature;
    return exponent >= row.draw.log_min_p ? static_cast<u64>(expf(exponent) * 4294967296.0f) : 0;
}

// The key of the best allowed token, or 0 if there is none or an allowed logit is NaN.
__device__ u64 best_key(const Row& row) {
    __shared__ u64 best;
    __shared__ unsigned nan_count;
    if (threadIdx.x == 0) {
        best = 0;
        nan_count = 0;
    }
    __syncthreads();
    u64 own_best = 0;
    for (unsigned token = threadIdx.x; token < row.vocab; token += blockDim.x) {
        if (!is_allowed(row, token)) continue;
        const float logit = stored_logit(row, token);
        if (logit != logit) atomicAdd(&nan_count, 1u);
        const u64 key = key_of(finite_logit(row, token), token);
        if (key > own_best) own_best = key;
    }
    if (own_best != 0) atomicMax(&best, own_best);
    __syncthreads();
    return nan_count == 0 ? best : 0;
}

// Sums of 64 bits in two halves, because only 32-bit additions to shared memory are fast.
struct Histogram {
    unsigned low[BINS];
    unsigned high[BINS];

    __device__ void add(unsigned bin, u64 amount) {
        if (amount == 0) return;
        const unsigned low_part = static_cast<unsigned>(amount);
        const unsigned carry = atomicAdd(&low[bin], low_part) + low_part < low_part;
        const unsigned high_part = static_cast<unsigned>(amount >> 32) + carry;
        if (high_part != 0) atomicAdd(&high[bin], high_part);
    }

    __device__ u64 sum(unsigned bin) const { return static_cast<u64>(high[bin]) << 32 | low[bin]; }
};

enum Goal { TOP_K, TOP_P, DRAW };

// How much of the total comes before the token that is sought. It is less than the total.
__device__ u64 target_of(const Draw& draw, Goal goal, u64 total) {
    u64 target = draw.top_k - 1;
    if (goal == TOP_P) {
        const u64 kept = static_cast<u64>(ceil(static_cast<double>(draw.top_p) * total));
        target = kept == 0 ? 0 : kept - 1;
    } else if (goal == DRAW) {
        target = static_cast<u64>(draw.uniform / 4294967296.0 * total);
    }
    return target < total ? target : total - 1;
}

// Adds this thread's tokens whose keys start with `prefix`, by the byte that follows it.
__device__ void fill(Histogram& histogram, const Row& row, Goal goal, u64 prefix, unsigned shift) {
    // Tokens often share a byte, so a run of them is added at once.
    unsigned run_bin = 0;
    u64 run_sum = 0;
    for (unsigned token = threadIdx.x; token < row.vocab; token += blockDim.x) {
        if (!is_allowed(row, token)) continue;
        const float logit = finite_logit(row, token);
        const u64 key = key_of(logit, token);
        if (key < row.lowest_key || key >> shift >> 8 != prefix) continue;
        const unsigned bin = key >> shift & (BINS - 1);
        if (bin != run_bin) {
            histogram.add(run_bin, run_sum);
            run_bin = bin;
            run_sum = 0;
        }
        run_sum += goal == TOP_K ? 1 : weight_of(row, logit);
    }
    histogram.add(run_bin, run_sum);
}

// The key of the token at which the running sum passes the goal's target.
__device__ u64 search(const Row& row, Goal goal) {
    __shared__ Histogram histogram;
    __shared__ unsigned found_bin;
    u64 prefix = 0;
    u64 target = 0;  // Only thread 0 uses it.
    for (int shift = KEY_BITS - 8; shift >= 0; shift -= 8) {
        for (unsigned bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
            histogram.low[bin] = histogram.high[bin] = 0;
        }
        __syncthreads();
        fill(histogram, row, goal, prefix, shift);
        __syncthreads();
        if (threadIdx.x == 0) {
            if (shift == KEY_BITS - 8) {
                u64 total = 0;
                for (unsigned bin = 0; bin < BINS; bin++) total += histogram.sum(bin);
                target = target_of(row.draw, goal, total);
            }
            unsigned bin = BINS - 1;
            for (; bin > 0 && target >= histogram.sum(bin); bin--) target -= histogram.sum(bin);
            found_bin = bin;
        }
        __syncthreads();
        prefix = prefix << 8 | found_bin;
    }
    return prefix;
}

// The grid has a block for each row. `vocab` is at most 2 to the 24th.
extern "C" __global__ void __launch_bounds__(1024)
    sgc_draw(const char* logits, const unsigned* masks, const Draw* draws, unsigned* tokens,
             unsigned vocab, unsigned format) {
    const u64 index = blockIdx.x;
    Row row;
    row.logits = logits + index * vocab * (format == F32 ? 4 : 2);
    row.mask = masks + index * ((vocab + 31) / 32);
    row.vocab = vocab;
    row.format = format;
    row.draw = draws[index];
    row.lowest_key = 0;

    // Every condition here is the same for the whole block, as its barriers need.
    u64 key = best_key(row);
    if (key != 0 && row.draw.inverse_temperature != 0) {
        row.best_logit = finite_logit(row, token_of(key));
        if (row.draw.top_k != 0) row.lowest_key = search(row, TOP_K);
        if (row.draw.top_p < 1) row.lowest_key = search(row, TOP_P);
        key = search(row, DRAW);
    }
    if (threadIdx.x == 0) tokens[index] = key == 0 ? NO_TOKEN : token_of(key);
}
