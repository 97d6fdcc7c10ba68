// What the peers share. They time as the samples do: device events, a warm-up, then the median of
// batches of about 2 ms, for 0.3 s. Each prints one number.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <random>
#include <vector>

// Every CUDA library reports success as 0.
#define CHECK(call)                                                     \
    if (int status = (call)) {                                          \
        std::fprintf(stderr, "%s failed with %d\n", #call, status);     \
        std::exit(1);                                                   \
    }

inline cudaStream_t make_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    return stream;
}

template <class T> T *on_device(size_t count) {
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

// Numbers between -1 and 1, as the samples use: a GPU draws less power on zeros, and runs faster.
inline float *random_on_device(size_t count) {
    static std::mt19937 generator;
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> values(count);
    for (float &value : values) value = uniform(generator);
    float *memory = on_device<float>(count);
    CHECK(cudaMemcpy(memory, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
    return memory;
}

template <class Work> double median_seconds(cudaStream_t stream, Work work) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    auto mean = [&](int repeats) {
        CHECK(cudaEventRecord(start, stream));
        for (int i = 0; i < repeats; i++) work();
        CHECK(cudaGetLastError());
        CHECK(cudaEventRecord(stop, stream));
        CHECK(cudaEventSynchronize(stop));
        float milliseconds;
        CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
        return milliseconds / 1e3 / repeats;
    };
    mean(1);
    auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
    int repeats = std::clamp(2e-3 / mean(1), 1.0, 1000.0);
    std::vector<double> times;
    do times.push_back(mean(repeats));
    while (std::chrono::steady_clock::now() < deadline);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}
