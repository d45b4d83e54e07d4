satrun_plugin(ccsds)
