// Highway includes this file once per target, so the include guard toggles.
#if defined(MESHGRAD_SIMD_LOOP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MESHGRAD_SIMD_LOOP_INL
#undef MESHGRAD_SIMD_LOOP_INL
#else
#define MESHGRAD_SIMD_LOOP_INL
#endif

#include <hwy/highway.h>

#include <cstddef>

/// Calls the selected target's version of `kernel`.
#define MESHGRAD_DISPATCH(kernel, ...) \
  HWY_EXPORT(kernel);                  \
  return HWY_DYNAMIC_DISPATCH(kernel)(__VA_ARGS__)

HWY_BEFORE_NAMESPACE();
namespace meshgrad::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FullVectorTag = hn::ScalableTag<double>;
template <std::size_t kLaneCount>
using CappedVectorTag = hn::CappedTag<double, kLaneCount>;
using ScalarTag = CappedVectorTag<1>;

/// Calls `body(tag, index)` on full vectors, then on the remaining elements one lane at a time.
/// Both use the same operations, so their rounding is identical.
template <class Body>
HWY_INLINE void for_each_vector(std::size_t size, const Body& body) {
  const std::size_t lanes = hn::Lanes(FullVectorTag());
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) body(FullVectorTag(), i);
  for (; i < size; ++i) body(ScalarTag(), i);
}

}  // namespace meshgrad::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
