// pi N: a kernel that estimates pi from N points, or a few more, of cuRAND's Philox4x32-10.
#include "timing.cuh"
#include <cmath>
#include <curand_kernel.h>

using Count = unsigned long long;

// One draw gives four numbers, which are two points.
__global__ void count_inside(unsigned draws, Count *hits) {
    curandStatePhilox4_32_10_t state;
    curand_init(1234, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
    unsigned mine = 0;
    for (unsigned i = 0; i < draws; i++) {
        float4 u = curand_uniform4(&state);
        mine += (u.x * u.x + u.y * u.y < 1) + (u.z * u.z + u.w * u.w < 1);
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_xor_sync(~0u, mine, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(hits, mine);
}

int main(int argc, char **argv) {
    CHECK(argc != 2);
    int multiprocessors, threads = 256;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    int blocks = multiprocessors * 64;
    unsigned draws = std::ceil(std::atof(argv[1]) / 2 / blocks / threads);
    double points = 2.0 * draws * blocks * threads;

    Bench bench;
    Count *counter = on_device<Count>(1), hits;
    bench.serve([&] {
        CHECK(cudaMemsetAsync(counter, 0, sizeof hits, bench.stream));
        count_inside<<<blocks, threads, 0, bench.stream>>>(draws, counter);
    });
    CHECK(cudaMemcpy(&hits, counter, sizeof hits, cudaMemcpyDeviceToHost));
    CHECK(std::abs(4 * hits / points - M_PI) > 10 / std::sqrt(points));
}
