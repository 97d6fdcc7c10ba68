// Kernels that show the emulator PTX as nvcc writes it. To make nvcc.ptx again:
//     nvcc -ptx -arch=sm_75 -lineinfo -fmad=false nvcc.cu -o - | sed -E 's|"/.*/|"|' > nvcc.ptx
// Each has the conformance program's signature: four input words and two output words a thread.
#include <cassert>
#include <cstdio>
#include <cuda_fp16.h>

using Word = unsigned long long;

#define KERNEL(name)                                                                   \
    __device__ __forceinline__ void name##_body(const Word *in, Word *out);            \
    extern "C" __global__ void __launch_bounds__(128) name(const Word *in, Word *out) { \
        unsigned me = blockIdx.x * blockDim.x + threadIdx.x;                           \
        name##_body(in + 4 * me, out + 2 * me);                                        \
    }                                                                                  \
    __device__ __forceinline__ void name##_body(const Word *in, Word *out)

KERNEL(nvcc_integers) {
    int a = in[0], b = in[1];
    unsigned __int128 wide = (unsigned __int128)in[0] * in[1] + in[2];
    short small = (short)a * (signed char)b;
    out[0] = __brev(a) + __clz(b) + __ffs(a) + __byte_perm(a, b, in[2]) + __funnelshift_l(a, b, in[3]) +
             __mulhi(a, b) + __dp4a(a, b, 7) + __sad(a, b, 1u) + (unsigned)(a / 7) + (unsigned)b % 1000u + small;
    out[1] = (Word)(wide >> 64) + __popcll(in[0]) + in[1] / (in[2] | 1);
}

KERNEL(nvcc_floats) {
    float x = (int)in[0] / 65536.0f, y = (short)in[1] + 0.5f;
    double z = (double)(long long)in[2] / 3.0;
    __half2 h = __hfma2(__floats2half2_rn(x, y), __float2half2_rn(0.25f), __float2half2_rn(1.0f));
    float sum = __fmaf_rz(x, y, 1.5f) + sqrtf(fabsf(x)) + fminf(x, y) + floorf(x / y) + __saturatef(x);
    out[0] = __float_as_uint(sum + __low2float(h) + __half2float(__hmul(__high2half(h), __float2half(0.001f))));
    out[1] = __double_as_longlong(fma(z, 1e-3, sqrt(fabs(z))) + __float2int_rn(y));
}

__constant__ float weights[4] = {0.5f, -1.0f, 2.0f, 8.0f};
__device__ const char *names[2] = {"even", "odd"};

KERNEL(nvcc_memory) {
    __shared__ float4 tile[128];
    extern __shared__ unsigned extra[];
    unsigned counts[16] = {};
    for (int shift = 0; shift < 64; shift += 4) counts[in[0] >> shift & 15]++;
    tile[threadIdx.x] = make_float4(counts[in[1] & 15], weights[in[2] & 3], names[in[3] & 1][1], 1);
    extra[threadIdx.x] = __ldg((const unsigned *)in);
    __syncthreads();
    float4 other = tile[127 - threadIdx.x];
    Word *block = (Word *)malloc(8 * (1 + threadIdx.x % 3));
    *(volatile Word *)block = extra[threadIdx.x ^ 33];
    out[0] = __float_as_uint(other.x + other.y * other.z + other.w);
    out[1] = *(volatile Word *)block;
    free(block);
}

struct Pair {
    short small;
    Word large;
};

__noinline__ __device__ Pair fibonacci(int n) {
    if (n < 2) return {1, (Word)n};
    Pair a = fibonacci(n - 1), b = fibonacci(n - 2);
    return {(short)(a.small + b.small), a.large + b.large};
}
__device__ Word twice(Word x) { return 2 * x; }
__device__ Word flipped(Word x) { return ~x; }
__device__ Word (*functions[2])(Word) = {twice, flipped};

KERNEL(nvcc_calls) {
    Pair pair = fibonacci(in[0] % 9);
    Word value = functions[in[1] & 1](pair.large);
    switch (in[2] % 6) {
    case 0: value *= 3; break;
    case 1: value ^= in[3];
    case 2: value += pair.small; break;
    case 4: while (value > 99) value /= 7; break;
    }
    assert(pair.small > 0);
    bool speaks = blockIdx.x == 0 && threadIdx.x == 0;
    out[0] = value;
    out[1] = speaks ? printf("nvcc: [%5d] [%-6s] [%+.3f] [%#llx] [%c] [%e] 100%%\n", -42, "text", 2.5f, 1ull << 40, 'z', 1e-7) : 0;
}

KERNEL(nvcc_together) {
    __shared__ unsigned total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    unsigned value = in[0], odd = __ballot_sync(~0u, value & 1);
    if (value & 1) value += __popc(__match_any_sync(odd, value & 6));
    __syncwarp();
    for (int step = 1; step < 8; step *= 2) value += __shfl_down_sync(~0u, value, step, 8);
    atomicAdd(&total, value);
    __threadfence_block();
    out[0] = __syncthreads_count(value & 2);
    out[1] = total + __double_as_longlong(__shfl_xor_sync(~0u, (double)value, 5));
}
