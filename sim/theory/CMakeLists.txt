meshgrad_add_library(theory
  DEPENDS scenario
  OPTIMIZE 2
  SOURCES
    assumptions.cpp assumptions.hpp
    components.cpp components.hpp
    constants.cpp constants.hpp
    interpreter.cpp interpreter.hpp
    linear_system.cpp linear_system.hpp
    linearity.cpp
    matrix.cpp matrix.hpp
    method_identification.cpp method_identification.hpp
    periodicity.cpp
    prediction.cpp prediction.hpp
    rule_analysis.hpp
    steady_state.cpp steady_state.hpp
    system_identification.cpp system_identification.hpp
    theorems.cpp theorems.hpp)
target_link_libraries(meshgrad_theory PRIVATE Eigen3::Eigen)
