satrun_plugin(frames)
