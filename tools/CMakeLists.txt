add_executable(billow-ops ops.cpp)
target_link_libraries(billow-ops PRIVATE billow::billow billow_warnings fmt::fmt)
target_include_directories(billow-ops PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_test(NAME docs COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs.py --check $<TARGET_FILE:billow-ops>)

# So that the fuzzer keeps compiling. `./dev check fuzz` builds it with the parsers instrumented.
add_library(billow_fuzz OBJECT fuzz.cpp)
target_include_directories(billow_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(billow_fuzz PRIVATE billow::host billow_warnings)

# Stand-ins for NVIDIA's driver and NVRTC, which tests/python copies under the real libraries' names.
add_library(billow_mock_cuda MODULE mock_cuda.cpp)
target_link_libraries(billow_mock_cuda PRIVATE billow_warnings ${CMAKE_DL_LIBS})
