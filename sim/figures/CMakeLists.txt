meshgrad_add_library(figures
  DEPENDS problems
  OPTIMIZE g
  SOURCES
    axis_scale.cpp axis_scale.hpp
    best_algorithm_heatmap.cpp best_algorithm_heatmap.hpp
    cost_grid.cpp cost_grid.hpp
    graph_drawing.cpp graph_drawing.hpp
    graph_layout.cpp
    line_chart.cpp line_chart.hpp
    series_style.hpp
    stacked_bar_chart.cpp stacked_bar_chart.hpp
    svg_writer.cpp svg_writer.hpp)
