include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries from outside the system's directories, such as conda's, are still found after installing.
set_target_properties(meshgrad meshgrad_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS meshgrad)

set(data ${CMAKE_INSTALL_DATADIR}/meshgrad)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios ${PROJECT_SOURCE_DIR}/agents/rules
  DESTINATION ${data} PATTERN results EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/package/example DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/sim/web/vendor/uPlot.LICENSE TYPE DOC)

# The program prints its own manual page and schema, so neither can drift from it.
add_custom_command(OUTPUT meshgrad.1 scenario.schema.json
  COMMAND meshgrad man > meshgrad.1
  COMMAND meshgrad schema > scenario.schema.json
  DEPENDS meshgrad)
add_custom_target(meshgrad_generated_files ALL DEPENDS meshgrad.1 scenario.schema.json)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/meshgrad.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scenario.schema.json DESTINATION ${data})

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/meshgrad)
install(TARGETS meshgrad_shared EXPORT meshgrad INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../api/meshgrad.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/meshgrad)
install(EXPORT meshgrad NAMESPACE meshgrad:: FILE meshgradConfig.cmake DESTINATION ${config})
write_basic_package_version_file(meshgradConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/meshgradConfigVersion.cmake DESTINATION ${config})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The meshgrad developers")
set(CPACK_PACKAGE_DESCRIPTION
  "Agents run GT-DSGD and its rivals over links with latency, bandwidth and\n\
loss, simulated or on real sockets. With example scenarios, lessons for\n\
the lab, and a C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
