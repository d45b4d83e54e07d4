# Which satellites there are, and how to reach them. Paths are relative to this file.
plugins: [frame500]                      # `satrun plugin list` shows the others
satellites:
  - id: SAT-1
    commands: commands.csv               # what each command should change
    arguments: arguments.csv
    telemetry: telemetry.csv             # where to read that
    limits: limits.csv
    links:
      umbilical:
        adapter: frame500
        command: tcp://127.0.0.1:7101    # the front end's address
        telemetry: udp://127.0.0.1:7102  # an address of this machine
        stale_after_s: 10                # older telemetry says nothing about now
        lag_s: 2                         # the longest delay until all telemetry reflects a command
        options: {satellite: 1}
