// tiled: the SDK's algorithm, 32 x 32 tiles with no edge tests, at its default size.
#include "product.cuh"

constexpr int SIDE = 32;

__global__ void multiply(const float *a, const float *b, float *c, int n, int k) {
    __shared__ float a_tile[SIDE][SIDE], b_tile[SIDE][SIDE];
    int y = threadIdx.y, x = threadIdx.x;
    int row = blockIdx.y * SIDE + y, column = blockIdx.x * SIDE + x;
    float sum = 0;
    for (int start = 0; start < k; start += SIDE) {
        a_tile[y][x] = a[row * k + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int i = 0; i < SIDE; i++) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

int main() {
    const int m = 320, n = 640, k = 320;
    Bench bench;
    float *a = random_on_device<float>(m * k), *b = random_on_device<float>(k * n);
    float *c = on_device<float>(m * n);
    bench.serve([&] {
        multiply<<<dim3(n / SIDE, m / SIDE), dim3(SIDE, SIDE), 0, bench.stream>>>(a, b, c, n, k);
    });
    check_product(a, b, c, {m, n, k}, ROW_MAJOR, FLT_EPSILON);
}
