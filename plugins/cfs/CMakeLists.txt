satrun_plugin(cfs)
target_sources(cfs PRIVATE ../ccsds/space_packet.c ../ccsds/segments.c)
