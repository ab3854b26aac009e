# billow_import(TARGET LIBRARY [HEADER]) finds a library that ships no CMake package.
function(billow_import target library)
  if(TARGET ${target})
    return()
  endif()
  find_library(${library}_LIBRARY ${library} REQUIRED)
  add_library(${target} SHARED IMPORTED)
  # wgpu-native has no SONAME, and its absolute path would otherwise end up in every binary.
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${library}_LIBRARY}
    IMPORTED_NO_SONAME ON)
  if(ARGN)
    find_path(${library}_INCLUDE ${ARGN} PATH_SUFFIXES webgpu REQUIRED)
    target_include_directories(${target} INTERFACE ${${library}_INCLUDE})
  endif()
endfunction()
