# A project that knows Moontick only as installed. check.sh builds it, outside the checkout.
cmake_minimum_required(VERSION 3.18)
project(outsider C)

find_package(moontick 1.0 REQUIRED)
add_executable(outsider outsider.c)
target_link_libraries(outsider moontick::server moontick::client)

enable_testing()
add_test(NAME outsider COMMAND outsider ${moontick_SCRIPTS_DIR})
