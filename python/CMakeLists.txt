file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_compile_definitions(_native PRIVATE BILLOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE billow::host billow_standalone billow_warnings)
set_target_properties(nanobind-static-abi3 PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)

if(SKBUILD)
  install(TARGETS _native DESTINATION billow)
  install(TARGETS billow-cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

# With this folder on PYTHONPATH, the package runs from the build.
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY billow)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/billow)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} billow/*.py)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
