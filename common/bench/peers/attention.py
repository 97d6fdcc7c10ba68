#!/usr/bin/env python3
"""attention cudnn|flash HEADS LENGTH causal|full: PyTorch's attention in bf16, for heads of 128.

It answers as the other peers do, with inputs like flashAttention's, and then checks some rows.
"""
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

DIM = 128
backend = {"cudnn": SDPBackend.CUDNN_ATTENTION, "flash": SDPBackend.FLASH_ATTENTION}[sys.argv[1]]
heads, length, is_causal = int(sys.argv[2]), int(sys.argv[3]), sys.argv[4] == "causal"

free_at_start = torch.cuda.mem_get_info()[0]
q, k, v = (
    torch.empty(1, heads, length, DIM, device="cuda", dtype=torch.bfloat16).uniform_(*limits)
    for limits in ((-9, 9), (-1, 1), (-0.5, 1))
)


def seconds(repeats):
    global output
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(repeats):
        output = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop) / 1e3


with sdpa_kernel(backend):
    seconds(5)
    print("bench:", free_at_start - torch.cuda.mem_get_info()[0], flush=True)
    for line in sys.stdin:
        print("bench:", seconds(int(line)), flush=True)

for head, query in [(0, 0), (heads // 2, length // 2), (heads - 1, length - 1)]:
    seen = query + 1 if is_causal else length
    keys, values = (it[0, head, :seen].cpu().double() for it in (k, v))
    expected = (keys @ q[0, head, query].cpu().double() / DIM**0.5).softmax(0) @ values
    # The weights and the result are each rounded to bf16, and the values are at most 1.
    if not (output[0, head, query].cpu() - expected).abs().max() <= 2**-7:
        sys.exit(f"query {query} of head {head} is wrong")
