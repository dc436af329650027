#ifndef SALTUS_BASE_SRC_FUNCTION_REF_H_
#define SALTUS_BASE_SRC_FUNCTION_REF_H_

#include <utility>

namespace saltus::internal {

template <class Signature>
class FunctionRef;

// A borrowed callable. Unlike std::function it never allocates.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)  // NOLINT(*-explicit-constructor)
      : callable_(&callable), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_FUNCTION_REF_H_
