meshgrad_add_library(async
  DEPENDS runtime
  OPTIMIZE 2
  SOURCES
    ad_psgd.cpp
    async_actor.hpp
    r_fast.cpp)
