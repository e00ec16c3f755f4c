// Sets the logits that a packed mask forbids to -inf, in place.
//
// A thread owns one logit, so a warp shares one mask word and its stores are adjacent. No logit is
// read. Logits are handled as bit patterns, so one kernel serves F16 and BF16 and no header is
// needed. The loops make any launch size correct.

template <typename Bits>
__device__ void mask_logits(Bits* logits, const unsigned* mask, unsigned rows, unsigned vocab,
                            Bits minus_infinity) {
    const unsigned long long words_per_row = (vocab + 31) / 32;
    for (unsigned long long row = blockIdx.y; row < rows; row += gridDim.y) {
        for (unsigned token = blockIdx.x * blockDim.x + threadIdx.x; token < vocab;
             token += gridDim.x * blockDim.x) {
            if (!(mask[row * words_per_row + token / 32] >> (token % 32) & 1)) {
                logits[row * vocab + token] = minus_infinity;
            }
        }
    }
}

extern "C" __global__ void sgc_mask_32(unsigned* logits, const unsigned* mask, unsigned rows,
                                       unsigned vocab, unsigned minus_infinity) {
    mask_logits(logits, mask, rows, vocab, minus_infinity);
}

extern "C" __global__ void sgc_mask_16(unsigned short* logits, const unsigned* mask, unsigned rows,
                                       unsigned vocab, unsigned minus_infinity) {
    mask_logits(logits, mask, rows, vocab, static_cast<unsigned short>(minus_infinity));
}
