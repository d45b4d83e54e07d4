satrun_plugin(signal m)
