#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <set>

#include "sim/core/random.hpp"
#include "sim/numerics/gemm.hpp"
#include "sim/numerics/inverse_cdf_sampler.hpp"
#include "sim/numerics/lanczos.hpp"
#include "sim/numerics/simd.hpp"
#include "sim/numerics/symmetric_matrix.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {
TEST_SUITE_BEGIN("numerics");

TEST_CASE("generators with adjacent seeds or substream ids give distinct, uncorrelated draws") {
  constexpr int kGridSize = 200;
  std::set<std::uint64_t> distinct_draws;
  double product_sum = 0;
  for (int a = 0; a < kGridSize; ++a) {
    for (int b = 0; b < kGridSize; ++b) {
      distinct_draws.insert({CounterRng(a).draw_bits(b), CounterRng(a).fork(b).draw_bits(0),
                             CounterRng(1).fork(a).fork(b).draw_bits(0)});
      product_sum += (CounterRng(1).fork(a).draw_uniform(b) - 0.5) *
                     (CounterRng(1).fork(a + 1).draw_uniform(b) - 0.5);
    }
  }
  CHECK(distinct_draws.size() == 3 * kGridSize * kGridSize);
  CHECK(std::abs(product_sum) < 4.0 * kGridSize / 12);  // four standard deviations
}

TEST_CASE("batch sampling is bit-identical to scalar sampling") {
  const CounterRng rng(3);
  for (const int count : {5, 16, 64, 203}) {
    std::vector<int> counters(count);
    for (int i = 0; i < count; ++i) counters[i] = 1000 - 3 * i;
    std::vector<double> consecutive(count, 1.0);
    std::vector<double> scattered(count, 1.0);
    get_normal_sampler().add_scaled(rng, 40, 0.5, consecutive);
    get_normal_sampler().add_scaled(rng, std::span<const int>(counters), 0.5, scattered);
    for (int i = 0; i < count; ++i) {
      REQUIRE(consecutive[i] == 1 + 0.5 * get_normal_sampler()(rng.draw_bits(40 + i)));
      REQUIRE(scattered[i] == 1 + 0.5 * get_normal_sampler()(rng.draw_bits(counters[i])));
    }
  }
}

TEST_CASE("the inverse-CDF sampler matches the quantile function in the extreme tails") {
  const InverseCdfSampler exponential(
      [](double tail, bool is_upper) { return is_upper ? -std::log(tail) : -std::log1p(-tail); });
  double max_exponential_error = 0;
  double max_normal_error = 0;
  for (int i = 0; i < 20'000; ++i) {
    const std::uint64_t bits = CounterRng(5).draw_bits(i) >> (i % 50);
    const double tail = static_cast<double>((bits >> 12) | 1) * 0x1p-53;
    const bool is_upper = (bits & 1) != 0;
    max_exponential_error = std::max(
        max_exponential_error,
        std::abs(exponential(bits) / (is_upper ? -std::log(tail) : -std::log1p(-tail)) - 1));
    const double z = get_normal_sampler()(bits);
    max_normal_error =
        std::max(max_normal_error,
                 std::abs(std::erfc((is_upper ? z : -z) / std::numbers::sqrt2) / 2 / tail - 1));
  }
  CHECK(max_exponential_error < 1e-8);
  CHECK(max_normal_error < 1e-8);
}

TEST_CASE("SIMD kernels match scalar sums at every length, with position-independent rounding") {
  SequentialRng rng(CounterRng(2));
  for (std::size_t size = 1; size < 140; ++size) {
    std::vector<double> a(size);
    std::vector<double> b(size);
    std::ranges::generate(a, [&] { return rng.draw_uniform(); });
    std::ranges::generate(b, [&] { return rng.draw_uniform(); });
    const std::array weights{0.3, 1.7};
    std::vector<double> sum(size);
    simd::sum_weighted(weights, std::array<const double*, 2>{a.data(), b.data()}.data(), 2, sum);
    double square_sum = 0;
    for (std::size_t i = 0; i < size; ++i) {
      double scalar_sum = 0;
      simd::sum_weighted(weights, std::array<const double*, 2>{&a[i], &b[i]}.data(), 2,
                         {&scalar_sum, 1});
      REQUIRE(sum[i] == approx(2 + 0.3 * a[i] + 1.7 * b[i]));
      REQUIRE(sum[i] == scalar_sum);
      square_sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    CHECK(simd::sum_squared_deviations(a, b) == approx(square_sum));
    CHECK(simd::is_finite(a));
    a[rng.draw_int(static_cast<int>(size))] =
        size % 2 == 0 ? std::nan("") : -std::numeric_limits<double>::infinity();
    CHECK_FALSE(simd::is_finite(a));
  }
}

TEST_CASE("row kernels read and write only the viewed block of a matrix") {
  // Small integers make every sum exact, with or without fused multiply-add.
  constexpr std::size_t kStride = 23;
  constexpr std::size_t kWidth = 19;
  std::vector<double> input(2 * kStride, std::nan(""));
  const auto in = make_matrix_span(input.data(), 2, kWidth, kStride);
  std::ranges::iota(get_row(in, 0), 0);
  std::ranges::iota(get_row(in, 1), 100);
  CHECK(simd::is_finite(in));
  CHECK_FALSE(simd::is_finite(make_matrix_span(input.data(), 2, kWidth + 1, kStride)));

  std::vector<double> output(2 * kStride, -1);
  std::vector<double> expected = output;
  const auto out = make_matrix_span(output.data(), 2, kWidth, kStride);
  const std::array<MatrixSpan<const double>, 2> sources{in, in};
  simd::sum_weighted_rows(std::array{2.0, 3.0}, sources.data(), 1, out);
  for (std::size_t c = 0; c < kWidth; ++c) {
    expected[c] = 1 + 5 * input[c];
    expected[kStride + c] = 1 + 5 * input[kStride + c];
  }
  CHECK(output == expected);

  // Row 1 of [[7, 0], [2, 3]] times the input; row 0 of the output keeps its values.
  const std::array row_offsets{0, 1, 3};
  const std::array columns{0, 0, 1};
  const std::array values{7.0, 2.0, 3.0};
  simd::multiply_csr_rows(std::array{1}, {row_offsets, columns.data(), values.data()}, in, out);
  for (std::size_t c = 0; c < kWidth; ++c) expected[kStride + c] = 300 + 5 * input[c];
  CHECK(output == expected);
}

TEST_CASE("the blocked matrix product equals the naive product across block boundaries") {
  for (const auto [m, k, n] : {std::array<std::size_t, 3>{1, 1, 1}, {247, 3, 17}, {7, 165, 35}}) {
    std::vector<double> a(m * k);
    std::vector<double> b(k * n);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = CounterRng(1).draw_int(i, 9);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] = CounterRng(2).draw_int(i, 9);
    std::vector<double> expected(m * n, 1);
    std::vector<double> expected_transposed(m * n, 1);
    for (std::size_t i = 0; i < m * n; ++i) {
      for (std::size_t l = 0; l < k; ++l) {
        expected[i] += a[i / n * k + l] * b[l * n + i % n];
        expected_transposed[i] += a[l * m + i / n] * b[i % n * k + l];
      }
    }
    std::vector<double> c(m * n, 1);
    add_product(make_matrix_span(a.data(), m, k), make_matrix_span(b.data(), k, n), c.data());
    CHECK(c == expected);
    c.assign(m * n, 1);
    add_product(transpose(make_matrix_span(a.data(), k, m)),
                transpose(make_matrix_span(b.data(), n, k)), c.data());
    CHECK(c == expected_transposed);
  }
}

TEST_CASE("dense eigenvalues and Cholesky solves match the closed forms of a path Laplacian") {
  for (const std::size_t size : {1, 2, 9}) {
    std::vector<double> upper(size * size, std::nan(""));  // the lower triangle is not read
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = i; j < size; ++j) upper[i * size + j] = j == i ? 2 : j == i + 1 ? -1 : 0;
    }
    const auto n = static_cast<double>(size);
    const EigenvalueRange eigenvalues = compute_eigenvalue_range(upper, size);
    CHECK(eigenvalues.min == approx(2 - 2 * std::cos(std::numbers::pi / (n + 1))));
    CHECK(eigenvalues.max == approx(2 + 2 * std::cos(std::numbers::pi / (n + 1))));
    std::vector<double> x(size, 1);
    make_cholesky_solver(upper, size)(x);
    for (int i = 0; i < std::ssize(x); ++i) CHECK(x[i] == approx((i + 1) * (n - i) / 2));
  }
  CHECK_FALSE(compute_eigenvalue_range(std::array{0.0, 0.0, 0.0, 0.0}, 2).is_positive_definite());
  CHECK_FALSE(compute_eigenvalue_range(std::array{1.0, 1.0, 1.0, 1.0}, 2).is_positive_definite());
}

TEST_CASE("Lanczos throws at its iteration limit") {
  // An operator that grows with each call has no limit to converge to.
  double scale = 1;
  const auto apply = [&](std::span<const double> v, std::span<double> product) {
    scale += 1;
    for (std::size_t i = 0; i < v.size(); ++i) product[i] = scale * v[(i + 1) % v.size()];
  };
  check_error([&] { estimate_spectral_radius(5, apply); }, errc::no_convergence, {"10500"});
}

TEST_CASE("Lanczos computes the largest eigenvalue of a path Laplacian") {
  constexpr int kSize = 300;
  const double radius = estimate_spectral_radius(kSize, [](auto v, auto product) {
    for (int i = 0; i < kSize; ++i) {
      product[i] = 2 * v[i] - (i > 0 ? v[i - 1] : 0) - (i + 1 < kSize ? v[i + 1] : 0);
    }
  });
  CHECK(radius == approx(2 + 2 * std::cos(std::numbers::pi / (kSize + 1))));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
