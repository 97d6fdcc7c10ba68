// cub_shapes: takes cases such as `reduce|scan|select u32|u64 N` and `sort u32|u64 N keys|pairs random|skewed`,
// and gives each to CUB. The inputs and the checks are those of common/bench/shapes/.
#include "cases.cuh"
#include <algorithm>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

using Count = unsigned long long;
constexpr int BLOCKS = 1024, THREADS = 256;

template <class T> constexpr T ALL_BITS = ~T(0);
template <class T> constexpr T BELOW_TOP_BIT = ALL_BITS<T> >> 1;

enum Pattern { RANDOM, SKEWED, INDICES, FLAGGED_INDICES };

template <class T> __global__ void fill(T *values, size_t n, Pattern pattern) {
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS) {
        size_t bits = mixed(i + 1);
        if (pattern == SKEWED) bits &= mixed(bits) & mixed(~bits);
        if (pattern == INDICES) bits = i;
        if (pattern == FLAGGED_INDICES) bits = i | (bits & ~size_t(BELOW_TOP_BIT<T>));
        values[i] = T(bits);
    }
}

template <class T> T *filled(Case &it, size_t n, Pattern pattern) {
    T *values = it.blank<T>(n);
    fill<<<BLOCKS, THREADS>>>(values, n, pattern);
    CHECK(cudaGetLastError());
    return values;
}

// Of the records whose key is at most a limit. Only `descents` depends on their order.
struct Survey {
    Count count, sum, fingerprint, descents;
};

template <class T> __global__ void add_survey(const T *keys, const T *values, size_t n, T limit, Survey *total) {
    Survey own = {};
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS) {
        T key = keys[i], value = values ? values[i] : 0;
        if (key > limit) continue;
        own.count++;
        own.sum += key;
        own.fingerprint += mixed(mixed(key) + value);
        own.descents += i > 0 && (keys[i - 1] > key || (keys[i - 1] == key && values && values[i - 1] > value));
    }
    atomicAdd(&total->count, own.count);
    atomicAdd(&total->sum, own.sum);
    atomicAdd(&total->fingerprint, own.fingerprint);
    atomicAdd(&total->descents, own.descents);
}

template <class T> __global__ void count_wrong_steps(const T *input, const T *sums, size_t n, Count *wrong) {
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS)
        if (sums[i] != (i > 0 ? T(sums[i - 1] + input[i - 1]) : T(0))) atomicAdd(wrong, Count(1));
}

// What a kernel adds to a zero.
template <class Total, class Launch> Total total_of(Case &it, Launch launch) {
    Total *total = it.blank<Total>(1);
    CHECK(cudaMemset(total, 0, sizeof *total));
    launch(total);
    CHECK(cudaGetLastError());
    return on_host(total, 1)[0];
}

template <class T> Survey survey(Case &it, T *keys, T *values, size_t n, T limit = ALL_BITS<T>) {
    return total_of<Survey>(it, [&](Survey *total) { add_survey<T><<<BLOCKS, THREADS>>>(keys, values, n, limit, total); });
}

void require_in_order(Survey input, Survey output) {
    REQUIRE(output.count == input.count && output.fingerprint == input.fingerprint && output.descents == 0);
}

template <class Call> void serve(Case &it, Call call) {
    // Without scratch memory, a call only says how much it needs.
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    char *scratch = it.blank<char>(std::max(bytes, size_t(1)));
    it.serve([&] { CHECK(call(scratch, bytes)); });
}

#define CALL(algorithm, ...) \
    [&](void *scratch, size_t &bytes) { return cub::algorithm(scratch, bytes, __VA_ARGS__, it.bench.stream); }

template <class T> struct LacksTopBit {
    __host__ __device__ bool operator()(const T &value) const { return value <= BELOW_TOP_BIT<T>; }
};

template <class T> void run(Case &it, const std::string &work, int n) {
    T *none = nullptr;
    if (work == "reduce") {
        T *input = filled<T>(it, n, RANDOM), *sum = it.blank<T>(1);
        serve(it, CALL(DeviceReduce::Sum, input, sum, n));
        REQUIRE(on_host(sum, 1)[0] == T(survey(it, input, none, n).sum));
    } else if (work == "scan") {
        T *input = filled<T>(it, n, RANDOM), *sums = it.blank<T>(n);
        serve(it, CALL(DeviceScan::ExclusiveSum, input, sums, n));
        auto count = [&](Count *wrong) { count_wrong_steps<T><<<BLOCKS, THREADS>>>(input, sums, n, wrong); };
        REQUIRE(total_of<Count>(it, count) == 0);
    } else if (work == "select") {
        T *input = filled<T>(it, n, FLAGGED_INDICES), *output = it.blank<T>(n);
        int *count = it.blank<int>(1);
        serve(it, CALL(DeviceSelect::If, input, output, count, n, LacksTopBit<T>()));
        int selected = on_host(count, 1)[0];
        REQUIRE(selected >= 0 && selected <= n);
        require_in_order(survey(it, input, none, n, BELOW_TOP_BIT<T>), survey(it, output, none, selected));
    } else if (work == "sort") {
        bool has_values = next_word() == "pairs";
        T *keys = filled<T>(it, n, next_word() == "skewed" ? SKEWED : RANDOM), *sorted = it.blank<T>(n);
        T *values = has_values ? filled<T>(it, n, INDICES) : none, *sorted_values = has_values ? it.blank<T>(n) : none;
        int bits = 8 * sizeof(T);
        if (has_values) serve(it, CALL(DeviceRadixSort::SortPairs, keys, sorted, values, sorted_values, n, 0, bits));
        else serve(it, CALL(DeviceRadixSort::SortKeys, keys, sorted, n, 0, bits));
        require_in_order(survey(it, keys, values, n), survey(it, sorted, sorted_values, n));
    } else {
        std::exit(1);
    }
}

int main() {
    Bench bench;
    serve_cases(bench, [](Case &it, const std::string &work) {
        std::string type = next_word();
        int n = int(next_number());
        if (type == "u32") run<uint32_t>(it, work, n);
        else if (type == "u64") run<uint64_t>(it, work, n);
        else std::exit(1);
    });
}
