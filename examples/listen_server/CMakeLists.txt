# Builds against an installed Moontick: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where it is>
cmake_minimum_required(VERSION 3.18)
project(listen_server C)

find_package(moontick REQUIRED)
add_executable(listen_server listen_server.c)
target_link_libraries(listen_server moontick::server moontick::client)
