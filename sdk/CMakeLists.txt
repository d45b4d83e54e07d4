add_library(satrun_sdk INTERFACE)
target_include_directories(satrun_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
