# A satellite that follows ECSS PUS (ECSS-E-ST-70-41C); see procedures/pus.csv.
plugins: [ccsds]
satellites:
  - id: PUS-1
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    links:
      umbilical:
        adapter: ccsds
        command: tcp://127.0.0.1:10015
        telemetry: tcp://127.0.0.1:10015
        lag_s: 3
        options: {secondary_header: true, crc: true, telemetry_crc: true}
