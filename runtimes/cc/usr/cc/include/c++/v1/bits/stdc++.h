// The usual headers of the standard library, under the name that GCC gives them.

// This is outside the guard, so that NDEBUG counts after the precompiled header too.
#include <cassert>

#ifndef FUMEHOOD_BITS_STDCXX_H
#define FUMEHOOD_BITS_STDCXX_H

// A header that is newer than the chosen standard is empty.
#include <cctype>
#include <cerrno>
#include <cfenv>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <clocale>
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <cwchar>
#include <cwctype>

#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <bit>
#include <bitset>
#include <charconv>
#include <chrono>
#include <codecvt>
#include <compare>
#include <complex>
#include <concepts>
#include <condition_variable>
#include <deque>
#include <exception>
#include <expected>
#include <filesystem>
#include <format>
#include <forward_list>
#include <fstream>
#include <functional>
#include <future>
#include <initializer_list>
#include <iomanip>
#include <ios>
#include <iostream>
#include <iterator>
#include <limits>
#include <list>
#include <locale>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <numbers>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <ranges>
#include <ratio>
#include <regex>
#include <set>
#include <source_location>
#include <span>
#include <sstream>
#include <stack>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <type_traits>
#include <typeindex>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <valarray>
#include <variant>
#include <vector>
#if __cplusplus > 202002L
#include <print>
#endif

// Two helpers of GCC's library that contest programs call.
namespace std {

template <class Integer>
_LIBCPP_CONSTEXPR_SINCE_CXX14 Integer __gcd(Integer a, Integer b) {
    return b == 0 ? a : __gcd<Integer>(b, a % b);
}

template <class Integer>
_LIBCPP_CONSTEXPR Integer __lg(Integer n) {
    return 63 - __builtin_clzll(n);
}

}  // namespace std

#endif
