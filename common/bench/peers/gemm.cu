// gemm f32|f64|f16|bf16|tf32|fp8|i8 N: cuBLAS's product of two N x N matrices, with the types and layouts
// that the samples have.
//
// The samples pick a kernel by a race, and pad rows that are not aligned. So does this: cuBLAS's default
// races cuBLASLt's algorithms, on the matrices as they are and on padded copies, with the copying timed.
#include "product.cuh"
#include <algorithm>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>
#include <optional>
#include <set>

constexpr int MAX_ALGORITHMS = 32;
constexpr size_t MAX_WORKSPACE_BYTES = 128 << 20;
constexpr int RESIZE_THREADS = 128, RESIZE_ITEMS = 8;

// Copies a square matrix to one of another side, cropping it or padding it with zeros.
template <class T> __global__ void resize(const T *__restrict__ from, int from_side, T *__restrict__ to, int side) {
    size_t row = blockIdx.y;
    int first = blockIdx.x * RESIZE_THREADS * RESIZE_ITEMS + threadIdx.x;
    T values[RESIZE_ITEMS];
    for (int i = 0, column = first; i < RESIZE_ITEMS; i++, column += RESIZE_THREADS)
        values[i] = row < from_side && column < from_side ? from[row * from_side + column] : T(0.f);
    for (int i = 0, column = first; i < RESIZE_ITEMS; i++, column += RESIZE_THREADS)
        if (column < side) to[row * side + column] = values[i];
}

// The samples' tf32 input has only the bits that the tensor cores read.
__global__ void truncate_to_tf32(unsigned *values, size_t count) {
    size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (at < count) values[at] &= ~0x1fffu;
}

struct Types {
    cudaDataType factor, sum;
    cublasComputeType_t arithmetic;

    // Only matrixMul has a row-major B, and no tensor cores.
    bool is_plain() const { return factor == CUDA_R_32F && arithmetic == CUBLAS_COMPUTE_32F; }
    // cuBLAS is column-major, so a row-major A x B is its B x A.
    cublasOperation_t of_b() const { return is_plain() ? CUBLAS_OP_N : CUBLAS_OP_T; }
};

// An entrant in the race: the side that it pads to, and cuBLASLt's algorithm, or none for cuBLAS's own choice.
struct Entrant {
    int side;
    std::optional<cublasLtMatmulHeuristicResult_t> choice;
};

// What cuBLASLt is told of a product of square matrices.
struct Description {
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t factor, sum;

    Description(Types types, int side) {
        cublasOperation_t operation = types.of_b();
        CHECK(cublasLtMatmulDescCreate(&product, types.arithmetic, types.sum));
        CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &operation, sizeof operation));
        CHECK(cublasLtMatrixLayoutCreate(&factor, types.factor, side, side, side));
        CHECK(cublasLtMatrixLayoutCreate(&sum, types.sum, side, side, side));
    }
};

struct Library {
    cublasHandle_t cublas;
    cublasLtHandle_t lt;

    Library() {
        CHECK(cublasCreate(&cublas));
        CHECK(cublasLtCreate(&lt));
    }

    std::vector<Entrant> entrants(Types types, int n, int element_bytes) const {
        std::set<int> sides = {n};
        for (int aligned : {16 / element_bytes, 128 / element_bytes}) sides.insert((n + aligned - 1) / aligned * aligned);
        cublasLtMatmulPreference_t preference;
        CHECK(cublasLtMatmulPreferenceCreate(&preference));
        CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                   &MAX_WORKSPACE_BYTES, sizeof MAX_WORKSPACE_BYTES));
        std::vector<Entrant> all;
        for (int side : sides) {
            Description it(types, side);
            cublasLtMatmulHeuristicResult_t choices[MAX_ALGORITHMS];
            int found;
            CHECK(cublasLtMatmulAlgoGetHeuristic(lt, it.product, it.factor, it.factor, it.sum, it.sum, preference,
                                                 MAX_ALGORITHMS, choices, &found));
            // Only cuBLASLt has FP8. By default it promotes its accumulators to f32 as it goes, as the samples do.
            if (types.factor != CUDA_R_8F_E4M3) all.push_back({side});
            for (int i = 0; i < found; i++) all.push_back({side, choices[i]});
        }
        return all;
    }
};

template <class T, class Sum> struct Matrices {
    int side;
    T *a, *b;
    Sum *c;

    static Matrices blank(int side) {
        size_t count = size_t(side) * side;
        return {side, on_device<T>(count), on_device<T>(count), on_device<Sum>(count)};
    }

    static Matrices random(Types types, int side) {
        size_t count = size_t(side) * side;
        Matrices made = {side, random_on_device<T>(count), random_on_device<T>(count), on_device<Sum>(count)};
        if (types.arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32)
            for (T *factor : {made.a, made.b}) truncate_to_tf32<<<(count + 255) / 256, 256>>>((unsigned *)factor, count);
        return made;
    }

    void free() {
        for (void *matrix : std::initializer_list<void *>{a, b, c}) CHECK(cudaFree(matrix));
    }
};

// Gives `use` a function that queues the entrant's product, and holds the memory for that meanwhile.
template <class T, class Sum, class Use>
void with_entrant(Library library, Types types, Entrant entrant, Matrices<T, Sum> given, cudaStream_t stream, Use use) {
    int n = given.side, side = entrant.side;
    Matrices<T, Sum> work = side == n ? given : Matrices<T, Sum>::blank(side);
    size_t workspace_bytes = entrant.choice ? entrant.choice->workspaceSize : 0;
    char *workspace = workspace_bytes ? on_device<char>(workspace_bytes) : nullptr;
    Description it(types, side);
    CHECK(cublasSetStream(library.cublas, stream));
    auto copy = [&](auto *from, int from_side, auto *to, int to_side) {
        dim3 blocks((to_side - 1) / (RESIZE_THREADS * RESIZE_ITEMS) + 1, to_side);
        if (from != to) resize<<<blocks, RESIZE_THREADS, 0, stream>>>(from, from_side, to, to_side);
    };
    use([&] {
        Sum one = 1, zero = 0;
        copy(given.a, n, work.a, side);
        copy(given.b, n, work.b, side);
        if (entrant.choice) {
            CHECK(cublasLtMatmul(library.lt, it.product, &one, work.b, it.factor, work.a, it.factor, &zero, work.c,
                                 it.sum, work.c, it.sum, &entrant.choice->algo, workspace, workspace_bytes, stream));
        } else {
            CHECK(cublasGemmEx(library.cublas, types.of_b(), CUBLAS_OP_N, side, side, side, &one, work.b, types.factor,
                               side, work.a, types.factor, side, &zero, work.c, types.sum, side, types.arithmetic,
                               CUBLAS_GEMM_DEFAULT));
        }
        copy(work.c, side, given.c, n);
    });
    CHECK(cudaFree(workspace));
    if (side != n) work.free();
}

// A short heat, and then a final that is long enough for the clock to settle, since power sets the pace.
template <class T, class Sum> Entrant race(Library library, Types types, int n) {
    auto given = Matrices<T, Sum>::random(types, n);
    std::vector<std::pair<double, Entrant>> field;
    for (Entrant entrant : library.entrants(types, n, sizeof(T))) field.push_back({0, entrant});
    for (auto [budget, places] : {std::pair(0.01, size_t(4)), std::pair(0.15, size_t(1))}) {
        for (auto &entry : field)
            with_entrant(library, types, entry.second, given, nullptr, [&, budget = budget](auto work) {
                work();
                int repeats = std::ceil(budget / seconds(nullptr, 1, work));
                seconds(nullptr, repeats, work);
                entry.first = seconds(nullptr, repeats, work) / repeats;
            });
        std::sort(field.begin(), field.end(), [](auto &one, auto &other) { return one.first < other.first; });
        field.resize(std::min(places, field.size()));
    }
    given.free();
    return field[0].second;
}

template <class T, class Sum> void multiply(int n, Types types) {
    Library library;
    Entrant winner = race<T, Sum>(library, types, n);
    Bench bench; // after the handles and the race, whose memory is not counted against cuBLAS
    auto given = Matrices<T, Sum>::random(types, n);
    with_entrant(library, types, winner, given, bench.stream, [&](auto work) { bench.serve(work); });

    // The tensor cores truncate an f32 sum, so their errors grow faster.
    double of_f32 = FLT_EPSILON * (types.is_plain() ? 1 : 1 + std::sqrt(n) / 16);
    if (types.factor == CUDA_R_8F_E4M3) of_f32 += 0x1p-11 / std::sqrt(n);
    double epsilon = types.sum == CUDA_R_32F ? of_f32 : types.sum == CUDA_R_64F ? DBL_EPSILON : 0;
    size_t side = n;
    check_product(given.a, given.b, given.c, {side, side, side}, types.is_plain() ? ROW_MAJOR : COLUMN_MAJOR, epsilon);
}

int main(int argc, char **argv) {
    CHECK(argc != 3);
    std::string type = argv[1];
    int n = std::atoi(argv[2]);
    if (type == "f32") multiply<float, float>(n, {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F});
    else if (type == "f64") multiply<double, double>(n, {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F});
    else if (type == "f16") multiply<__half, float>(n, {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F});
    else if (type == "bf16") multiply<__nv_bfloat16, float>(n, {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F});
    else if (type == "tf32") multiply<float, float>(n, {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32});
    else if (type == "fp8") multiply<__nv_fp8_e4m3, float>(n, {CUDA_R_8F_E4M3, CUDA_R_32F, CUBLAS_COMPUTE_32F});
    else if (type == "i8") multiply<int8_t, int32_t>(n, {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I});
    else return 1;
}
