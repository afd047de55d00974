#pragma once

#include <span>
#include <string_view>

namespace meshgrad {

/// A built-in operator or function of the expression language. Unary functions ignore `b`.
struct ElementwiseFunction {
  std::string_view name;
  int arity;
  double (*apply_scalar)(double a, double b);
  void (*apply_array)(const double* a, const double* b, std::span<double> out);
};

std::span<const ElementwiseFunction> get_builtin_functions();
/// Returns null if `name` is unknown. Unary minus is named "negate".
const ElementwiseFunction* find_function(std::string_view name);

}  // namespace meshgrad
