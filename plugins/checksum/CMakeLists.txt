satrun_plugin(checksum)
