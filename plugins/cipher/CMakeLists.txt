pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=3.0)
satrun_plugin(cipher PkgConfig::CRYPTO)
