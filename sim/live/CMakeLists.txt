meshgrad_add_library(live
  DEPENDS study
  OPTIMIZE g
  SOURCES
    agent_process.cpp agent_process.hpp
    child_process_group.cpp child_process_group.hpp
    coordinator.hpp
    frame.cpp frame.hpp
    limits.cpp
    live.hpp
    live_scheduler.cpp
    peer_connections.hpp
    tcp_transport.cpp tcp_transport.hpp)
