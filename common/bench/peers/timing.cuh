// What the peers share. The benchmark drives them as it does a sample: see common/sdk/src/served.rs.
// When it has finished, each checks its result, and exits with 1 if that is wrong.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>
#include <type_traits>
#include <vector>

// Every CUDA library reports success as 0.
#define CHECK(call)                                                     \
    if (int status = (call)) {                                          \
        std::fprintf(stderr, "%s failed with %d\n", #call, status);     \
        std::exit(1);                                                   \
    }

#define REQUIRE(condition)                                                    \
    if (!(condition)) {                                                       \
        std::fprintf(stderr, "the peer's result is wrong: %s\n", #condition); \
        std::exit(1);                                                         \
    }

// The time between device events around this many runs of work on the stream.
template <class Work> double seconds(cudaStream_t stream, int repeats, Work work) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start, stream));
    for (int i = 0; i < repeats; i++) work();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventSynchronize(stop));
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return milliseconds / 1e3;
}

inline size_t free_bytes() {
    size_t free, total;
    CHECK(cudaMemGetInfo(&free, &total));
    return free;
}

// A stream to time. Device memory that is taken after one is made counts as the peer's.
struct Bench {
    cudaStream_t stream;
    size_t free_at_start;

    Bench() {
        CHECK(cudaStreamCreate(&stream));
        free_at_start = free_bytes();
    }

    template <class Work> void serve(Work work) {
        work();
        CHECK(cudaDeviceSynchronize());
        serve_warm(free_at_start - free_bytes(), work);
    }

    // Returns at the first word on stdin that is not a number, and leaves that unread.
    template <class Work> void serve_warm(size_t bytes, Work work) {
        std::printf("bench: %zu\n", bytes);
        for (int repeats; std::fflush(stdout), std::scanf("%d", &repeats) == 1;)
            std::printf("bench: %.9f\n", seconds(stream, repeats, work));
    }
};

// Every bit is set, so a float that nothing writes is a NaN.
template <class T> T *on_device(size_t count) {
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    CHECK(cudaMemset(memory, 0xff, count * sizeof(T)));
    return memory;
}

template <class T> std::vector<T> on_host(const T *values, size_t count) {
    std::vector<T> copy(count);
    CHECK(cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDefault));
    return copy;
}

// The mixing step of SplitMix64.
__host__ __device__ inline size_t mixed(size_t number) {
    size_t bits = number * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// Whole numbers get any bits, and the others lie between -1 and 1.
template <class T> __global__ void randomise(T *values, size_t count, size_t seed) {
    size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x, bits = mixed(seed + at);
    if (at >= count) return;
    if constexpr (std::is_integral_v<T>) values[at] = T(bits);
    else values[at] = T(bits * 0x1p-63 - 1);
}

// Random, as the samples' input is: a GPU draws less power on zeros, and runs faster.
template <class T> T *random_on_device(size_t count) {
    static size_t seed = 1;
    T *values = on_device<T>(count);
    randomise<<<(count + 255) / 256, 256>>>(values, count, seed);
    CHECK(cudaDeviceSynchronize());
    seed += count;
    return values;
}
