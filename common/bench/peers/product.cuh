// Checks a matrix product on the host, as common/sdk/src/check/product.rs does a sample's.
#pragma once
#include "timing.cuh"
#include <cfloat>
#include <cmath>

struct Shape {
    size_t m, n, k;
};

enum Layout { ROW_MAJOR, COLUMN_MAJOR };

// The x of Freivalds' test, in which C x must equal A (B x). Whole weights keep whole sums exact.
inline std::vector<double> freivalds_weights(size_t n) {
    std::vector<double> x(n);
    for (size_t column = 0; column < n; column++) x[column] = (mixed(column) % 2 ? 1 : -1) * (64. + mixed(column) / 2 % 64);
    return x;
}

inline double freivalds_tolerance(Shape shape, double epsilon) {
    auto [m, n, k] = shape;
    return 128 * ((4 + std::sqrt(n)) * k * epsilon + 2 * n * std::sqrt(k) * DBL_EPSILON);
}

// A and C are row-major. `epsilon` is the precision of the accumulators, or 0 for whole numbers.
template <class T, class Sum>
void check_product(const T *device_a, const T *device_b, const Sum *device_c, Shape shape, Layout of_b,
                   double epsilon) {
    auto [m, n, k] = shape;
    std::vector<T> a = on_host(device_a, m * k), b = on_host(device_b, k * n);
    std::vector<Sum> c = on_host(device_c, m * n);
    size_t down_b = of_b == ROW_MAJOR ? n : 1, across_b = of_b == ROW_MAJOR ? 1 : k;

    // Random elements show a loss of precision.
    for (size_t number = 0; number < 1000; number++) {
        size_t at = mixed(number) % (m * n), row = at / n, column = at % n;
        double expected = 0;
        for (size_t i = 0; i < k; i++) expected += double(a[row * k + i]) * double(b[i * down_b + column * across_b]);
        REQUIRE(std::abs(c[at] - expected) <= 4 * k * epsilon);
    }

    // Freivalds' test covers the rest.
    std::vector<double> x = freivalds_weights(n), bx(k);
    for (size_t at = 0; at < k * n; at++) {
        auto [i, column] = of_b == ROW_MAJOR ? std::pair(at / n, at % n) : std::pair(at % k, at / k);
        bx[i] += double(b[at]) * x[column];
    }
    double tolerance = freivalds_tolerance(shape, epsilon);
    for (size_t row = 0; row < m; row++) {
        double cx = 0, abx = 0;
        for (size_t column = 0; column < n; column++) cx += c[row * n + column] * x[column];
        for (size_t i = 0; i < k; i++) abx += double(a[row * k + i]) * bx[i];
        REQUIRE(std::abs(cx - abx) <= tolerance);
    }
}
