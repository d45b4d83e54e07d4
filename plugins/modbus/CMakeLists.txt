satrun_plugin(modbus)
