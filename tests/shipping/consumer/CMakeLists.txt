cmake_minimum_required(VERSION 3.13)
project(pay C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(STEADY REQUIRED IMPORTED_TARGET libsteady)

add_executable(pay pay.c)
target_link_libraries(pay PkgConfig::STEADY)
