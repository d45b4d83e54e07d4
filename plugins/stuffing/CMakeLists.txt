satrun_plugin(stuffing)
