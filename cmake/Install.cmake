include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/billow)
write_basic_package_version_file(billowConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS billow EXPORT billowTargets)
install(DIRECTORY include/billow TYPE INCLUDE)
install(EXPORT billowTargets NAMESPACE billow:: DESTINATION ${package_folder})
install(FILES cmake/billowConfig.cmake cmake/Import.cmake ${PROJECT_BINARY_DIR}/billowConfigVersion.cmake
  DESTINATION ${package_folder})
if(TARGET billow-cli)
  install(TARGETS billow-cli)
endif()
