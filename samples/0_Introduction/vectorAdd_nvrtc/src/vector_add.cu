// `extern "C"` keeps the name as it is written, so that the host can look it up.
extern "C" __global__ void vectorAdd(const float *left, const float *right, float *sum, int len) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < len) sum[at] = left[at] + right[at];
}
