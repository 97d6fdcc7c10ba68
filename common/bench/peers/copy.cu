// copy htod|dtoh|dtod pinned|pageable: the GB/s of copying 32 MB. On the device, bytes count twice.
#include "timing.cuh"
#include <string>

int main(int argc, char **argv) {
    CHECK(argc != 3);
    const size_t bytes = 32'000'000;
    std::string direction = argv[1], memory = argv[2];
    std::vector<char> pageable(bytes);
    std::generate(pageable.begin(), pageable.end(), std::mt19937());
    auto buffer = [&](char side) {
        char *start;
        if (side == 'd') {
            start = on_device<char>(bytes);
        } else if (memory == "pinned") {
            CHECK(cudaMallocHost(&start, bytes));
        } else {
            return pageable.data();
        }
        CHECK(cudaMemcpy(start, pageable.data(), bytes, cudaMemcpyDefault));
        return start;
    };
    char *from = buffer(direction.front()), *to = buffer(direction.back());

    cudaStream_t stream = make_stream();
    double seconds = median_seconds(stream, [&] {
        CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    });
    std::printf("%f\n", (direction == "dtod" ? 2 : 1) * bytes / seconds / 1e9);
}
