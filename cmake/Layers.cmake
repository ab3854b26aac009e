# Parsing these is half of the time of a build and of a lint.
set(billow_common_headers
  <algorithm> <chrono> <filesystem> <functional> <future> <map> <memory> <optional> <random> <ranges>
  <span> <string> <variant> <vector> <fmt/format.h>)

# billow_precompile(TARGET [header...]) precompiles those, the public API and any others for TARGET.
function(billow_precompile target)
  target_precompile_headers(${target} PRIVATE ${billow_common_headers} <billow/billow.hpp> ${ARGN})
endfunction()

# billow_layer(NAME [INTO library] [USES layer...] [LINKS library...] [HEADERS library...]) compiles
# src/NAME as one layer, of `billow` unless another library is named.
#
# A layer's include path holds links to its own folder and to those that it uses, and nothing else,
# so an include that goes against the order does not compile.
function(billow_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" INTO "USES;LINKS;HEADERS")
  if(NOT arg_INTO)
    set(arg_INTO billow)
  endif()
  set(target billow_${name})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(${target} OBJECT ${sources})
  target_include_directories(${target} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM arg_USES PREPEND billow_)
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE billow_warnings fmt::fmt ${arg_LINKS} ${arg_HEADERS})
  if(name STREQUAL ir)
    target_precompile_headers(${target} PRIVATE ${billow_common_headers})
  elseif(name STREQUAL parallel)
    # From this layer on, nearly every file includes the whole language.
    billow_precompile(${target})
  elseif(TARGET billow_parallel)
    target_precompile_headers(${target} REUSE_FROM billow_parallel)
  else()
    target_precompile_headers(${target} REUSE_FROM billow_ir)
  endif()
  target_sources(${arg_INTO} PRIVATE $<TARGET_OBJECTS:${target}>)
  target_link_libraries(${arg_INTO} PRIVATE fmt::fmt ${arg_LINKS})
endfunction()
