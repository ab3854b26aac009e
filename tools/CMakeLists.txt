add_executable(billow-ops ops.cpp)
target_link_libraries(billow-ops PRIVATE billow_ir billow_warnings fmt::fmt)

find_package(Python REQUIRED)
add_test(NAME docs COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs.py --check $<TARGET_FILE:billow-ops>)
