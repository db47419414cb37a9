cmake_minimum_required(VERSION 3.13)
project(ring C)
find_package(Tally 0.1 REQUIRED)

add_executable(shared ring.c)
target_link_libraries(shared Tally::tally)
add_executable(static ring.c)
target_link_libraries(static Tally::tally_static)
