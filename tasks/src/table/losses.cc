#include "tasks/src/table/losses.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/src/portable_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/src/table/losses.cc"
#include <hwy/foreach_target.h>

#include "base/src/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {
namespace {

constexpr std::size_t kRows = Rows::kBlockRows;

// Combines a value for each of a block's rows by halves, which no vector width can reorder.
template <class Combine>
HWY_INLINE double Fold(float (&values)[kRows], std::size_t size, float neutral, Combine combine) {
  std::fill(values + size, values + kRows, neutral);
  double folded[kRows / 2];
  for (std::size_t i = 0; i < kRows / 2; ++i)
    folded[i] = combine(static_cast<double>(values[i]), static_cast<double>(values[i + kRows / 2]));
  HWY_UNROLL(5)
  for (std::size_t half = kRows / 4; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) folded[i] = combine(folded[i], folded[i + half]);
  }
  return folded[0];
}

// For x of at most 0: 2^n e^r, with Taylor's series for an r within ln 2 / 2.
HWY_INLINE Floats Exp(Floats x) {
  constexpr hn::RebindToSigned<FloatTag> kInts;
  constexpr float kLowest = -60;  // Keeps gradients clear of the slow subnormal numbers.
  x = hn::IfThenElse(hn::Gt(x, Splat(kLowest)), x, Splat(kLowest));
  const Floats n = hn::Round(hn::Mul(x, Splat(1.44269504F)));
  const Floats r = hn::MulAdd(n, Splat(2.12194440e-4F), hn::MulAdd(n, Splat(-0.693359375F), x));
  const auto power = hn::ShiftLeft<23>(hn::Add(hn::ConvertTo(kInts, n), hn::Set(kInts, 127)));
  return hn::Mul(hn::BitCast(kFloats, power),
                 Polynomial(r, 1.0F, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                            1.0F / 5040));
}

// A vector of rows. `poison` is zero, or NaN if an output is not finite.
struct Largest {
  HWY_INLINE Largest(const float* outputs, std::size_t stride, std::size_t classes)
      : value(hn::Load(kFloats, outputs)), index(Splat(0)), poison(hn::Mul(value, Splat(0))) {
    for (std::size_t i = 1; i < classes; ++i) {
      const Floats output = hn::Load(kFloats, outputs + i * stride);
      const auto larger = hn::Gt(output, value);
      value = hn::IfThenElse(larger, output, value);
      index = hn::IfThenElse(larger, Splat(static_cast<float>(i)), index);
      poison = hn::MulAdd(output, Splat(0), poison);
    }
  }

  Floats value;
  Floats index;
  Floats poison;
};

}  // namespace

double CountCorrectKernel(const Rows::Block& block, const float* outputs, std::size_t classes) {
  HWY_ALIGN float correct[kRows];
  for (std::size_t row = 0; row < block.size; row += kLanes) {
    const Largest largest(outputs + row, block.stride, classes);
    const auto right = hn::Eq(largest.index, hn::Load(kFloats, block.targets + row));
    hn::Store(hn::Add(hn::IfThenElseZero(right, Splat(1)), largest.poison), kFloats, correct + row);
  }
  return Fold(correct, block.size, 0, std::plus<>());
}

// A row's loss is (largest - own) + ln(sum of e^(output - largest)). The sums lie between 1 and the
// number of classes, so a block's product fits a double, and takes one logarithm.
double SumLogLossKernel(const Rows::Block& block, float* outputs, std::size_t classes,
                        bool to_gradient) {
  HWY_ALIGN float margins[kRows];
  HWY_ALIGN float sums[kRows];
  for (std::size_t row = 0; row < block.size; row += kLanes) {
    const Largest largest(outputs + row, block.stride, classes);
    const Floats target = hn::Load(kFloats, block.targets + row);
    const auto is_target = [&](std::size_t i)
                               HWY_ATTR { return hn::Eq(target, Splat(static_cast<float>(i))); };
    Floats sum = Splat(0);
    Floats own = Splat(0);
    for (std::size_t i = 0; i < classes; ++i) {
      float* const output = outputs + i * block.stride + row;
      const Floats lead = hn::Sub(hn::Load(kFloats, output), largest.value);
      const Floats weight = Exp(lead);
      own = hn::IfThenElse(is_target(i), lead, own);
      sum = hn::Add(sum, weight);
      if (to_gradient) hn::Store(weight, kFloats, output);
    }
    hn::Store(hn::Sub(largest.poison, own), kFloats, margins + row);
    hn::Store(sum, kFloats, sums + row);
    for (std::size_t i = 0; to_gradient && i < classes; ++i) {
      float* const output = outputs + i * block.stride + row;
      const Floats chance = hn::Add(hn::Div(hn::Load(kFloats, output), sum), largest.poison);
      hn::Store(hn::Sub(chance, hn::IfThenElseZero(is_target(i), Splat(1))), kFloats, output);
    }
  }
  return Fold(margins, block.size, 0, std::plus<>()) +
         Log(Fold(sums, block.size, 1, std::multiplies<>()));
}

double SumSquaredErrorKernel(const Rows::Block& block, float* outputs, bool to_gradient) {
  HWY_ALIGN float squares[kRows];
  for (std::size_t row = 0; row < block.size; row += kLanes) {
    const Floats error =
        hn::Sub(hn::Load(kFloats, outputs + row), hn::Load(kFloats, block.targets + row));
    hn::Store(hn::Mul(error, error), kFloats, squares + row);
    if (to_gradient) hn::Store(hn::Add(error, error), kFloats, outputs + row);
  }
  return Fold(squares, block.size, 0, std::plus<>());
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::internal {

HWY_EXPORT(CountCorrectKernel);
HWY_EXPORT(SumLogLossKernel);
HWY_EXPORT(SumSquaredErrorKernel);

double CountCorrect(const Rows::Block& block, const float* outputs, std::size_t classes) {
  return HWY_DYNAMIC_DISPATCH(CountCorrectKernel)(block, outputs, classes);
}

double SumLogLoss(const Rows::Block& block, float* outputs, std::size_t classes, bool to_gradient) {
  return HWY_DYNAMIC_DISPATCH(SumLogLossKernel)(block, outputs, classes, to_gradient);
}

double SumSquaredError(const Rows::Block& block, float* outputs, bool to_gradient) {
  return HWY_DYNAMIC_DISPATCH(SumSquaredErrorKernel)(block, outputs, to_gradient);
}

}  // namespace saltus::internal
#endif
