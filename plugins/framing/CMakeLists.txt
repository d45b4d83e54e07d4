satrun_plugin(framing)
