satrun_plugin(scpi)
