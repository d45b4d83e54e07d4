pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua>=5.4)
satrun_plugin(lua PkgConfig::LUA m)
