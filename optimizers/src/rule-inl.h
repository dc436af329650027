// What the rules' kernels share. Included once for each target.
#if defined(SALTUS_OPTIMIZERS_SRC_RULE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#undef SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#else
#define SALTUS_OPTIMIZERS_SRC_RULE_INL_H_
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/src/portable_math.h"
#include "base/src/simd-inl.h"
#include "base/src/vector_math.h"
#include "optimizers/src/tensor_state.h"

// A kernel as a callable that picks the target each time it is called.
#ifndef SALTUS_DISPATCHER
#define SALTUS_DISPATCHER(kernel)                                                  \
  [](const TensorStep& tensor, std::size_t begin, std::size_t end, auto... more) { \
    return HWY_DYNAMIC_DISPATCH(kernel)(tensor, begin, end, more...);              \
  }
#endif

HWY_BEFORE_NAMESPACE();
namespace saltus::internal::HWY_NAMESPACE {

// A position in a tensor: one vector, or less at its end.
struct Cursor {
  HWY_INLINE Floats Load(const float* array) const {
    // The processor's own prefetching stops at the end of each page. A prefetch cannot fault.
    constexpr std::size_t kAhead = 256;
    hwy::Prefetch(array + index + kAhead);
    return LoadFirst(kFloats, array + index, count);
  }
  HWY_INLINE void Store(Floats values, float* array) const {
    StoreFirst(values, kFloats, array + index, count);
  }

  std::size_t index;
  std::size_t count;
};

template <class Body>
HWY_INLINE void ForEachCursor(std::size_t begin, std::size_t end, Body body) {
  ForEachVector(begin, end, [=](std::size_t index, std::size_t count) HWY_ATTR {
    body(Cursor{index, count});
  });
}

// The sum of the squares of value(cursor), over one chunk.
template <class Value>
HWY_INLINE double SquaredNorm(std::size_t begin, std::size_t end, Value value) {
  HWY_ALIGN float values[kChunk];
  float* const first = values;
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    hn::Store(value(at), kFloats, first + (at.index - begin));
  });
  return SumOfSquares({values, end - begin});
}

// A factor, which is not negative.
HWY_INLINE Floats Constant(double value) {
  return Splat(static_cast<float>(std::min<double>(value, std::numeric_limits<float>::max())));
}

// average <- decay * average + (1 - decay) * value.
class MovingAverage {
 public:
  explicit MovingAverage(double decay) : keep_(Constant(decay)), add_(Constant(1 - decay)) {}
  HWY_INLINE Floats Next(Floats average, Floats value) const {
    return hn::MulAdd(keep_, average, hn::Mul(add_, value));
  }

 private:
  Floats keep_;
  Floats add_;
};

inline double BiasCorrection(double decay, const TensorStep& tensor) {
  return 1 - IntegerPower(decay, tensor.state->steps);
}

// Slot 0, in either precision. Half precision saturates instead of overflowing, and is rounded with
// dither: rounded to the nearest, a velocity that decays by less than half a unit never would.
class Velocity {
 public:
  explicit Velocity(const TensorStep& tensor)
      : data_(tensor.slot<std::byte>(0)),
        half_(tensor.values().velocity_type() == pb::OptimizerConfig::FLOAT16),
        scale_(Constant(tensor.values().velocity_scale())),
        unscale_(Constant(1 / tensor.values().velocity_scale())),
        phases_(hn::Add(
            hn::Mul(hn::Iota(WordTag(), 0), hn::Set(WordTag(), kTurnPerWeight)),
            hn::Set(WordTag(), static_cast<std::uint32_t>(tensor.state->steps) * kTurnPerStep))) {}

  bool exists() const { return data_ != nullptr; }

  HWY_INLINE Floats Load(Cursor at) const {
    if (HWY_LIKELY(!half_)) return at.Load(reinterpret_cast<const float*>(data_));
    return hn::Mul(hn::PromoteTo(kFloats, LoadFirst(HalfTag(), halves() + at.index, at.count)),
                   unscale_);
  }

  HWY_INLINE void Store(Floats values, Cursor at) const {
    if (HWY_LIKELY(!half_)) return at.Store(values, reinterpret_cast<float*>(data_));
    const Floats scaled =
        hn::Max(hn::Min(hn::Mul(values, scale_), Splat(kLargestHalf)), Splat(-kLargestHalf));
    StoreFirst(hn::DemoteTo(HalfTag(), Dithered(scaled, at)), HalfTag(), halves() + at.index,
               at.count);
  }

 private:
  using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;
  using WordTag = hn::RebindToUnsigned<FloatTag>;
  static constexpr float kLargestHalf = 65504;
  static constexpr std::uint32_t kTurnPerStep = 0x9E3779B9;
  static constexpr std::uint32_t kTurnPerWeight = 0xC13FA9A9;

  // Adds just under half a unit in the last place at most. For each weight the share runs through
  // a golden-ratio sequence, which covers its range evenly and follows from the step alone.
  HWY_INLINE Floats Dithered(Floats x, Cursor at) const {
    constexpr WordTag kWords;
    const auto turn =
        hn::Add(phases_, hn::Set(kWords, static_cast<std::uint32_t>(at.index) * kTurnPerWeight));
    const Floats share = hn::ConvertTo(kFloats, hn::BitCast(hn::RebindToSigned<FloatTag>(), turn));
    const Floats power = hn::And(x, hn::BitCast(kFloats, hn::Set(kWords, 0x7F800000U)));
    return hn::MulAdd(hn::Mul(share, Splat(0x1.FEp-43F)), hn::Max(power, Splat(0x1p-14F)), x);
  }

  hwy::float16_t* halves() const { return reinterpret_cast<hwy::float16_t*>(data_); }

  std::byte* data_;
  bool half_;
  Floats scale_;
  Floats unscale_;
  hn::Vec<WordTag> phases_;
};

// b <- momentum b + x, and b replaces x.
class Momentum {
 public:
  Momentum(const TensorStep& tensor, double momentum)
      : velocity_(tensor), momentum_(Constant(momentum)) {}

  HWY_INLINE Floats Advance(Floats x, Cursor at) const {
    if (!velocity_.exists()) return x;
    const Floats b = hn::MulAdd(momentum_, velocity_.Load(at), x);
    velocity_.Store(b, at);
    return b;
  }

 private:
  Velocity velocity_;
  Floats momentum_;
};

// The terms of w <- w - rate * (x + D) that are the same for every rule.
class Terms {
 public:
  explicit Terms(const TensorStep& tensor)
      : weights_(tensor.weights),
        gradient_(tensor.gradient),
        scale_(Constant(tensor.gradient_scale)) {
    const bool l2 = tensor.values().decay_mode() == pb::OptimizerConfig::L2;
    (l2 ? gradient_decay_ : step_decay_) = Constant(tensor.values().weight_decay());
  }

  HWY_INLINE Floats Weights(Cursor at) const { return at.Load(weights_); }
  HWY_INLINE void Store(Floats w, Cursor at) const { at.Store(w, weights_); }
  // h: the scaled gradient, with any L2 decay.
  HWY_INLINE Floats Gradient(Floats w, Cursor at) const {
    return hn::MulAdd(gradient_decay_, w, hn::Mul(scale_, at.Load(gradient_)));
  }
  // x + D.
  HWY_INLINE Floats WithDecay(Floats x, Floats w) const { return hn::MulAdd(step_decay_, w, x); }

 private:
  float* weights_;
  const float* gradient_;
  Floats scale_;
  Floats gradient_decay_ = Splat(0);
  Floats step_decay_ = Splat(0);
};

// The fused pass, for x = direction(h, cursor).
template <class Direction>
HWY_INLINE void Descend(const TensorStep& tensor, std::size_t begin, std::size_t end,
                        Direction direction) {
  const Terms terms(tensor);
  const Floats rate = Constant(tensor.learning_rate);
  ForEachCursor(begin, end, [=](Cursor at) HWY_ATTR {
    const Floats w = terms.Weights(at);
    const Floats x = direction(terms.Gradient(w, at), at);
    terms.Store(hn::NegMulAdd(rate, terms.WithDecay(x, w), w), at);
  });
}

}  // namespace saltus::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
