meshgrad_add_library(lab
  DEPENDS study web
  OPTIMIZE g
  SOURCES
    http_server.cpp http_server.hpp
    lab.cpp lab.hpp
    lesson.cpp lesson.hpp
    replay.cpp
    run_recording.cpp run_recording.hpp
    scenario_overrides.cpp scenario_overrides.hpp
    subprocess.cpp subprocess.hpp
    timeline.cpp)
meshgrad_embed(meshgrad_lab sim/lab/lesson.hpp get_lesson_files ${PROJECT_SOURCE_DIR}/scenarios/lessons
  *.yaml)
