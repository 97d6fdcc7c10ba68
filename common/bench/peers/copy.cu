// copy htod|dtoh|dtod pinned|pageable BYTES: `cudaMemcpyAsync`.
#include "timing.cuh"
#include <algorithm>
#include <random>

int main(int argc, char **argv) {
    CHECK(argc != 4);
    Bench bench;
    size_t bytes = std::atoll(argv[3]);
    std::string direction = argv[1], memory = argv[2];
    std::vector<char> pageable(direction == "dtod" ? 0 : bytes);
    std::generate(pageable.begin(), pageable.end(), std::mt19937());
    auto buffer = [&](char side) {
        if (side == 'd') return random_on_device<char>(bytes);
        if (memory != "pinned") return pageable.data();
        char *pinned;
        CHECK(cudaMallocHost(&pinned, bytes));
        std::copy(pageable.begin(), pageable.end(), pinned);
        return pinned;
    };
    char *from = buffer(direction.front()), *to = buffer(direction.back());
    bench.serve([&] { CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, bench.stream)); });
    REQUIRE(on_host(to, bytes) == on_host(from, bytes));
}
