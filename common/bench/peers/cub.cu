// cub sum|scan|histogram|sort N: one of CUB's algorithms, on N numbers. None overwrites its input.
#include "timing.cuh"
#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <utility>

// Returns the input and the output, for the check.
template <class In, class Out, class Call> auto serve(int inputs, int outputs, Call call) {
    Bench bench;
    In *input = random_on_device<In>(inputs);
    Out *output = on_device<Out>(outputs);
    // Without scratch memory, a call only says how much it needs.
    size_t bytes;
    CHECK(call(nullptr, bytes, input, output, bench.stream));
    char *scratch = on_device<char>(bytes);
    bench.serve([&] { CHECK(call(scratch, bytes, input, output, bench.stream)); });
    return std::pair(on_host(input, inputs), on_host(output, outputs));
}

#define CALL(algorithm, ...)                                                             \
    [n](void *scratch, size_t &bytes, auto *input, auto *output, cudaStream_t stream) {  \
        return cub::algorithm(scratch, bytes, input, output, __VA_ARGS__, stream);       \
    }

// A sum of hashes, which does not depend on the order of the keys.
size_t fingerprint(const std::vector<unsigned> &keys) {
    return std::transform_reduce(keys.begin(), keys.end(), size_t(0), std::plus(), [](size_t key) { return mixed(key); });
}

int main(int argc, char **argv) {
    CHECK(argc != 3);
    std::string work = argv[1];
    int n = std::atoi(argv[2]);
    if (work == "sum") {
        auto [input, sum] = serve<int, int>(n, 1, CALL(DeviceReduce::Sum, n));
        REQUIRE(unsigned(sum[0]) == std::accumulate(input.begin(), input.end(), 0u));
    } else if (work == "scan") {
        auto [expected, sums] = serve<unsigned, unsigned>(n, n, CALL(DeviceScan::ExclusiveSum, n));
        unsigned before = 0;
        for (unsigned &value : expected) value = std::exchange(before, before + value);
        REQUIRE(sums == expected);
    } else if (work == "sort") {
        auto [input, sorted] = serve<unsigned, unsigned>(n, n, CALL(DeviceRadixSort::SortKeys, n, 0, 32));
        REQUIRE(std::is_sorted(sorted.begin(), sorted.end()) && fingerprint(sorted) == fingerprint(input));
    } else if (work == "histogram") {
        auto [input, bins] = serve<uint8_t, unsigned>(n, 256, CALL(DeviceHistogram::HistogramEven, 257, 0, 256, n));
        std::vector<unsigned> expected(256);
        for (uint8_t byte : input) expected[byte]++;
        REQUIRE(bins == expected);
    } else {
        return 1;
    }
}
