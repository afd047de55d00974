meshgrad_add_library(web
  DEPENDS figures
  OPTIMIZE g
  SOURCES page.cpp page.hpp)
meshgrad_embed(meshgrad_web sim/web/page.hpp get_web_assets ${CMAKE_CURRENT_SOURCE_DIR}
  *.html */*.html */*.css */*.js vendor/*.LICENSE)
