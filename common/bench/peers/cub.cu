// cub sum|scan|histogram|sort N: one of CUB's algorithms, on N numbers. None overwrites its input.
#include "timing.cuh"
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

// Without scratch memory, a call only says how much it needs.
template <class In, class Out, class Call> void serve(int inputs, int outputs, Call call) {
    Bench bench;
    In *input = random_on_device<In>(inputs);
    Out *output = on_device<Out>(outputs);
    size_t bytes;
    CHECK(call(nullptr, bytes, input, output, bench.stream));
    char *scratch = on_device<char>(bytes);
    bench.serve([&] { CHECK(call(scratch, bytes, input, output, bench.stream)); });
}

#define CALL(algorithm, ...)                                                             \
    [n](void *scratch, size_t &bytes, auto *input, auto *output, cudaStream_t stream) {  \
        return cub::algorithm(scratch, bytes, input, output, __VA_ARGS__, stream);       \
    }

int main(int argc, char **argv) {
    CHECK(argc != 3);
    std::string work = argv[1];
    int n = std::atoi(argv[2]);
    if (work == "sum") serve<int, int>(n, 1, CALL(DeviceReduce::Sum, n));
    else if (work == "scan") serve<unsigned, unsigned>(n, n, CALL(DeviceScan::ExclusiveSum, n));
    else if (work == "sort") serve<unsigned, unsigned>(n, n, CALL(DeviceRadixSort::SortKeys, n, 0, 32));
    else if (work == "histogram") serve<uint8_t, unsigned>(n, 256, CALL(DeviceHistogram::HistogramEven, 257, 0, 256, n));
    else return 1;
}
