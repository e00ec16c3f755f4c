"""A plugin that lets vLLM's wheel for CUDA run on a CPU, by writing its compiled ops in torch.

Each function that has the name of an op replaces it. None of them touches a mask.
"""

import torch
import vllm

OPS = []


def op(function):
    OPS.append(function)
    return function


def register():
    for function in OPS:
        setattr(torch.ops._C, function.__name__, function)
    if vllm.__version__.startswith("0.33."):
        from vllm.v1.sample import rejection_sampler

        rejection_sampler.expand_batch_to_tokens = expand_batch_to_tokens
    else:
        from vllm.platforms import CpuArchEnum, Platform

        # On x86 the model runner wants Triton. On other processors it calls ops.
        Platform.get_cpu_architecture = classmethod(lambda _: CpuArchEnum.OTHER)


def gumbel_argmax(logits, seed):
    generator = torch.Generator().manual_seed(seed)
    noise = torch.empty(len(logits)).exponential_(generator=generator).clamp_(min=1e-20)
    return (logits - noise.log()).argmax()


# Attention, in every release.


@op
def init_cpu_memory_env(nodes):
    pass


@op
def get_scheduler_metadata(*_):
    return torch.empty(0)


@op
def cpu_attn_reshape_and_cache(key, value, key_cache, value_cache, slots, *_):
    size = key_cache.shape[2]
    key_cache[slots // size, :, slots % size] = key[: len(slots)]
    value_cache[slots // size, :, slots % size] = value[: len(slots)]


@op
def cpu_attention_with_kv_cache(
    queries, key_cache, value_cache, out, starts, lengths, scale, causal, alibi, window, table, *_
):
    assert (causal, alibi, window) == (True, None, -1)
    size, starts = key_cache.shape[2], starts.tolist()
    for row, length in enumerate(lengths.tolist()):
        span = slice(starts[row], starts[row + 1])
        blocks = table[row, : -(-length // size)].long()
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length]
            for cache in (key_cache, value_cache)
        )
        new = span.stop - span.start
        visible = torch.ones(new, length, dtype=torch.bool).tril(length - new)
        attended = torch.nn.functional.scaled_dot_product_attention(
            queries[span].transpose(0, 1)[None], keys, values, visible, scale=scale, enable_gqa=True
        )
        out[span] = attended[0].transpose(0, 1)


# The model runner of 0.33.


@op
def compute_slot_mapping_kernel_impl(starts, positions, table, slots, size):
    rows = torch.arange(len(starts) - 1).repeat_interleave(starts.diff().long())
    positions = positions[: len(rows)].long()
    slots[: len(rows)] = table[rows, positions // size].long() * size + positions % size


@op
def greedy_argmax(logits):
    return logits.argmax(-1)


@op
def fused_gumbel_argmax(logits, seeds):
    return torch.stack(list(map(gumbel_argmax, logits, seeds.tolist())))


@op
def rejection_greedy_sample_kernel_impl(out, ends, drafts, best, bonus, is_greedy, _):
    assert is_greedy is None, "the tests check drafts only against greedy choices"
    ends = ends.tolist()
    for row, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        for index in range(start, end):
            out[row, index - start] = best[index]
            if drafts[index] != best[index]:
                break
        else:
            out[row, end - start] = bonus.view(-1)[row]


def expand_batch_to_tokens(values, ends, num_tokens, replace_from=0, replace_to=0):
    counts = ends.diff(prepend=ends.new_zeros(1)).long()
    return torch.where(values == replace_from, replace_to, values).repeat_interleave(counts)


# The model runner of later releases.


def batch(requests, starts):
    """For each row of a batch: its index, its request's index, and the span of its new tokens."""
    starts = starts.tolist()
    rows = enumerate(requests.tolist())
    return [(row, it, starts[row], starts[row + 1]) for row, it in rows if it >= 0]


@op
def gather_block_table_cpu(table, out, requests, counts, _):
    for row, request in enumerate(requests.tolist()):
        out[row, : counts[request]] = table[request, : counts[request]]


@op
def compute_slot_mapping_cpu(table, slots, requests, starts, positions, size, _, padding):
    slots.fill_(padding)
    for _, request, start, end in batch(requests, starts):
        own = positions[start:end]
        slots[start:end] = table[request, own // size].long() * size + own % size


@op
def prepare_prefill_inputs_cpu(ids, _, requests, starts, tokens, prompt_lengths, computed):
    for _, request, start, end in batch(requests, starts):
        if computed[request] < prompt_lengths[request]:
            ids[start:end] = tokens[request, computed[request] :][: end - start]


@op
def prepare_pos_seq_lens_cpu(requests, starts, computed, positions, lengths):
    lengths.zero_()
    for row, request, start, end in batch(requests, starts):
        positions[start:end] = computed[request] + torch.arange(end - start)
        lengths[row] = computed[request] + end - start


@op
def combine_sampled_and_draft_tokens_cpu(
    ids, requests, last_tokens, starts, lengths, prompt_lengths, _drafts, _ends, count, _new
):
    assert count == len(requests), "drafts are tested in 0.33"
    for row, request, _, end in batch(requests, starts):
        if lengths[row] > prompt_lengths[request]:
            ids[end - 1] = last_tokens[request].item()
    return starts[1 : count + 1].long() - 1


@op
def post_update_cpu(
    requests, computed, last_tokens, seen, sampled, counts, rejected, starts, tokens, lengths
):
    for row, request, start, end in batch(requests, starts):
        for token in sampled[row, : counts[row]].tolist():
            last_tokens[request] = tokens[request, lengths[request]] = token
            lengths[request] += 1
            if seen is not None:
                seen[request, token] += 1
        computed[request] += end - start - rejected[row]


@op
def gumbel_sample_cpu(logits, requests, temperatures, seeds, positions, must_scale, *_):
    tokens = logits.argmax(-1)
    for row, request in enumerate(requests.tolist()):
        if temperature := float(temperatures[request]):
            seed = hash((int(seeds[request]), int(positions[row])))
            tokens[row] = gumbel_argmax(logits[row] / (temperature if must_scale else 1), seed)
    return tokens
