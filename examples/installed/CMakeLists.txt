# A project of its own, which uses Billow as it is installed, or fetches it from BILLOW_URL.
cmake_minimum_required(VERSION 3.25)
project(unpack LANGUAGES CXX)
add_executable(unpack unpack.cpp)

if(NOT BILLOW_URL)
  # [find]
  find_package(billow REQUIRED)
  target_link_libraries(unpack PRIVATE billow::billow)
  # [end]

  add_executable(pack pack.cpp)
  # [host]
  find_package(billow REQUIRED COMPONENTS host)
  target_link_libraries(pack PRIVATE billow::host)
  # [end]
else()
  # [fetch]
  include(FetchContent)
  FetchContent_Declare(billow GIT_REPOSITORY ${BILLOW_URL} GIT_TAG ${BILLOW_COMMIT})
  FetchContent_MakeAvailable(billow)
  target_link_libraries(unpack PRIVATE billow::billow)
  # [end]
endif()
