add_library(example_main OBJECT main.cpp)
target_link_libraries(example_main PUBLIC billow::billow billow_warnings)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
list(FILTER examples EXCLUDE REGEX /main.cpp$)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE example_main)
  add_test(NAME example.${name} COMMAND example-${name})
endforeach()

# `./dev check install` builds and runs it as a project of its own.
add_library(example_unpack OBJECT installed/unpack.cpp installed/pack.cpp)
target_link_libraries(example_unpack PRIVATE billow::billow billow_warnings)
