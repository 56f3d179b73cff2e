find_package(Boost REQUIRED)

reaxis_add_layer(reaxis_passes)
reaxis_join_folders(manager cleanup registry)
target_link_libraries(reaxis_passes PUBLIC reaxis_core
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> spdlog::spdlog)
