# Three satellites of one design. Each has an umbilical and a radio (TT&C) link, and the satellites share the two
# front ends. Each has its own supply, and they stand in one chamber.
# campaign.sim.csv tells `satrun sim` what the dictionaries do not: noise, clocks and slow responses.
plugins: [frame500, scpi, modbus]
satellites:
  - id: SAT-A
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    limits: limits.csv
    equipment: {psu: PSU-A, oven: TVAC}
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
    equipment: {psu: PSU-B, oven: TVAC}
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
    equipment: {psu: PSU-C, oven: TVAC}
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
equipment:
  - id: PSU-A
    serial: PS-1001
    calibration_due: 2099-12-31
    commands: psu-commands.csv
    arguments: psu-arguments.csv
    telemetry: psu-telemetry.csv
    links:
      lan:
        adapter: scpi
        command: tcp://127.0.0.1:7011
        telemetry: tcp://127.0.0.1:7011
        lag_s: 0.3
        poll: {READ: 0.1}
  - id: PSU-B
    serial: PS-1002
    calibration_due: 2099-12-31
    commands: psu-commands.csv
    arguments: psu-arguments.csv
    telemetry: psu-telemetry.csv
    links:
      lan:
        adapter: scpi
        command: tcp://127.0.0.1:7012
        telemetry: tcp://127.0.0.1:7012
        lag_s: 0.3
        poll: {READ: 0.1}
  - id: PSU-C
    serial: PS-1003
    calibration_due: 2099-12-31
    commands: psu-commands.csv
    arguments: psu-arguments.csv
    telemetry: psu-telemetry.csv
    links:
      lan:
        adapter: scpi
        command: tcp://127.0.0.1:7013
        telemetry: tcp://127.0.0.1:7013
        lag_s: 0.3
        poll: {READ: 0.1}
  - id: TVAC
    commands: chamber-commands.csv
    arguments: chamber-arguments.csv
    telemetry: chamber-telemetry.csv
    limits: chamber-limits.csv
    links:
      lan:
        adapter: modbus
        command: tcp://127.0.0.1:7020
        telemetry: tcp://127.0.0.1:7020
        lag_s: 0.3
        poll: {READ: 0.1}
        options: {unit: 1}
