satrun_plugin(frame500)
