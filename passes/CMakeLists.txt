find_package(Boost REQUIRED)

reaxis_add_layer(reaxis_passes)
reaxis_join_folders(manager target cleanup registry)
reaxis_join_folders(recognise fuse quantize)
target_link_libraries(reaxis_passes PUBLIC reaxis_core
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> spdlog::spdlog)
