meshgrad_add_library(study
  DEPENDS analysis theory
  OPTIMIZE 2
  SOURCES
    communicator.cpp communicator.hpp
    fingerprint.cpp fingerprint.hpp
    mpi_dispatcher.cpp mpi_dispatcher.hpp
    runtime_estimate.cpp runtime_estimate.hpp
    study.cpp study.hpp
    study_plan.cpp study_plan.hpp
    tuner.cpp tuner.hpp
    worker.cpp worker.hpp)
if(MPI_CXX_FOUND)
  target_link_libraries(meshgrad_study PRIVATE MPI::MPI_CXX)
  target_compile_definitions(meshgrad_study PRIVATE MESHGRAD_MPI)
endif()
