cmake_minimum_required(VERSION 4.4)
project(resting_heart LANGUAGES CXX)

find_package(gridwalk REQUIRED)
add_executable(resting_heart main.cpp)
target_link_libraries(resting_heart PRIVATE gridwalk::toolkit)
