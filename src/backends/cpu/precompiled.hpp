// What every kernel's file would parse before Highway's operations, which cannot be precompiled.

#include <hwy/aligned_allocator.h>
#include <hwy/base.h>

#if HWY_ARCH_X86
#include <immintrin.h>
#endif
