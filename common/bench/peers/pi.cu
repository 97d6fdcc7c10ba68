// pi N: a kernel that estimates pi from N points, or a few more, of cuRAND's Philox4x32-10.
#include "timing.cuh"
#include <cmath>
#include <curand_kernel.h>

using Count = unsigned long long;

// From 0 to 1. As the mantissa of a number from 1 to 2, the bits need no conversion instruction.
__device__ float uniform(unsigned bits) { return __uint_as_float(0x3f800000 | bits >> 9) - (1 - 0x1p-24f); }

// The sign bit of x^2 + y^2 - 1, which is cheaper than a comparison.
__device__ unsigned is_inside(float x, float y) { return __float_as_uint(fmaf(x, x, fmaf(y, y, -1.f))) >> 31; }

// One draw gives four numbers, which are two points.
__global__ void count_inside(int draws, Count *hits) {
    curandStatePhilox4_32_10_t state;
    curand_init(1234, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
    unsigned mine = 0;
#pragma unroll 4
    for (int i = 0; i < draws; i++) {
        uint4 bits = curand4(&state);
        mine += is_inside(uniform(bits.x), uniform(bits.y)) + is_inside(uniform(bits.z), uniform(bits.w));
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_xor_sync(~0u, mine, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(hits, mine);
}

int main(int argc, char **argv) {
    CHECK(argc != 2);
    int multiprocessors, threads = 1024;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    int blocks = multiprocessors * 16;
    int draws = std::ceil(std::atof(argv[1]) / 2 / blocks / threads);
    double points = 2.0 * draws * blocks * threads;

    Bench bench;
    Count *hits = on_device<Count>(1);
    bench.serve([&] {
        CHECK(cudaMemsetAsync(hits, 0, sizeof *hits, bench.stream));
        count_inside<<<blocks, threads, 0, bench.stream>>>(draws, hits);
    });
    // That is six standard errors.
    REQUIRE(std::abs(4 * on_host(hits, 1)[0] / points - M_PI) < 10 / std::sqrt(points));
}
