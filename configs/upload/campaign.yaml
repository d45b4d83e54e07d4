# A satellite that takes a table in chunks; see procedures/upload.csv.
plugins: [frame500]
satellites:
  - id: SAT-1
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    links:
      umbilical:
        adapter: frame500
        command: tcp://127.0.0.1:7101
        telemetry: udp://127.0.0.1:7102
        lag_s: 2
        options: {satellite: 1}
