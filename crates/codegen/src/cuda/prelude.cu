#define DEVICE __device__ __forceinline__
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;
typedef double f64;
struct Byte { unsigned char m0; };
struct Short { unsigned short m0; };
template <class T, int N> struct alignas(N == 3 ? sizeof(T) : N * sizeof(T) > 16 ? 16 : N * sizeof(T)) Vec { T v[N]; };
template <class T, int N> struct Array { T v[N]; };
DEVICE f64 real(Vec<u32, 2> x) { return __hiloint2double(x.v[1], x.v[0]); }
DEVICE Vec<u32, 2> words(f64 x) { return {(u32)__double2loint(x), (u32)__double2hiint(x)}; }
DEVICE i64 whole(Vec<u32, 2> x) { return (i64)((u64)x.v[1] << 32 | x.v[0]); }
