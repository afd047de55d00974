#include "agents/language/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace meshgrad {
namespace {

template <class Functor>
double invoke_scalar(double a, double b) {
  if constexpr (std::is_invocable_v<Functor, double>) {
    return Functor()(a);
  } else {
    return Functor()(a, b);
  }
}

template <class Functor>
ElementwiseFunction make_function(std::string_view name, Functor /*stateless*/) {
  return {name, std::is_invocable_v<Functor, double> ? 1 : 2, invoke_scalar<Functor>,
          [](const double* a, const double* b, std::span<double> out) {
            for (std::size_t i = 0; i < out.size(); ++i)
              out[i] = invoke_scalar<Functor>(a[i], b[i]);
          }};
}

}  // namespace

std::span<const ElementwiseFunction> get_builtin_functions() {
  const auto power = [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); };
  // The result has the divisor's sign, so that (k - 1) % 5 is 4 at k = 0.
  const auto modulo = [](double a, double b) { return a - b * std::floor(a / b); };
  static const std::array functions{
      make_function("+", std::plus<>()),
      make_function("-", std::minus<>()),
      make_function("*", std::multiplies<>()),
      make_function("/", std::divides<>()),
      make_function("%", modulo),
      make_function("^", power),
      make_function("<", std::less<>()),
      make_function("<=", std::less_equal<>()),
      make_function(">", std::greater<>()),
      make_function(">=", std::greater_equal<>()),
      make_function("==", std::equal_to<>()),
      make_function("!=", std::not_equal_to<>()),
      make_function("and", [](double a, double b) { return a != 0 && b != 0; }),
      make_function("or", [](double a, double b) { return a != 0 || b != 0; }),
      make_function("not", [](double a) { return a == 0; }),
      make_function("negate", std::negate<>()),
      make_function("abs", [](double a) { return std::abs(a); }),
      make_function("sign",
                    [](double a) { return a == 0 || std::isnan(a) ? a : std::copysign(1.0, a); }),
      make_function("sqrt", [](double a) { return std::sqrt(a); }),
      make_function("exp", [](double a) { return std::exp(a); }),
      make_function("log", [](double a) { return std::log(a); }),
      make_function("log2", [](double a) { return std::log2(a); }),
      make_function("log10", [](double a) { return std::log10(a); }),
      make_function("sin", [](double a) { return std::sin(a); }),
      make_function("cos", [](double a) { return std::cos(a); }),
      make_function("tan", [](double a) { return std::tan(a); }),
      make_function("tanh", [](double a) { return std::tanh(a); }),
      make_function("sigmoid", [](double a) { return 1 / (1 + std::exp(-a)); }),
      make_function("softplus",
                    [](double a) { return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a))); }),
      make_function("floor", [](double a) { return std::floor(a); }),
      make_function("ceil", [](double a) { return std::ceil(a); }),
      // min and max propagate NaN, so that clipping cannot hide divergence.
      make_function("min", [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); }),
      make_function("max", [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); }),
      make_function("pow", power),
      make_function("mod", modulo),
  };
  return functions;
}

const ElementwiseFunction* find_function(std::string_view name) {
  const auto functions = get_builtin_functions();
  const auto it = std::ranges::find(functions, name, &ElementwiseFunction::name);
  return it != functions.end() ? &*it : nullptr;
}

}  // namespace meshgrad
