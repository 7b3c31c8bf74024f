// Writes a terabyte past the end of its array.
__global__ void overrun(float* values, size_t stride) { values[(threadIdx.x + 1) * stride] = 1; }

// The launch's error, or null.
extern "C" const char* launch(float* values) {
  overrun<<<1, 32>>>(values, size_t{1} << 38);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
