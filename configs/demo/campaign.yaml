# Three satellites of one design. Each has an umbilical and a radio (TT&C) link, and the satellites share the two
# front ends. campaign.sim.csv tells `satrun sim` what the dictionaries do not: noise, clocks and slow responses.
plugins: [frame500]
satellites:
  - id: SAT-A
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    limits: limits.csv
    links:
      umbilical:
        adapter: frame500
        command: tcp://127.0.0.1:7001
        telemetry: udp://127.0.0.1:7002
        lag_s: 0.3
        options: {satellite: 1}
      ttc:
        adapter: frame500
        command: tcp://127.0.0.1:7003
        telemetry: udp://127.0.0.1:7004
        lag_s: 0.3
        options: {satellite: 1}
  - id: SAT-B
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    limits: limits.csv
    links:
      umbilical:
        adapter: frame500
        command: tcp://127.0.0.1:7001
        telemetry: udp://127.0.0.1:7002
        lag_s: 0.3
        options: {satellite: 2}
      ttc:
        adapter: frame500
        command: tcp://127.0.0.1:7003
        telemetry: udp://127.0.0.1:7004
        lag_s: 0.3
        options: {satellite: 2}
  - id: SAT-C
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    limits: limits.csv
    links:
      umbilical:
        adapter: frame500
        command: tcp://127.0.0.1:7001
        telemetry: udp://127.0.0.1:7002
        lag_s: 0.3
        options: {satellite: 3}
      ttc:
        adapter: frame500
        command: tcp://127.0.0.1:7003
        telemetry: udp://127.0.0.1:7004
        lag_s: 0.3
        options: {satellite: 3}
