# The satellites of campaign.yaml on the battery bench, each with an electronic load. See battery.sim.csv.
plugins: [frame500, scpi]
defaults:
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
      options: {satellite: $n}
satellites:
  - {id: SAT-A, vars: {n: 1}, equipment: {load: LOAD-A}}
  - {id: SAT-B, vars: {n: 2}, equipment: {load: LOAD-B}}
  - {id: SAT-C, vars: {n: 3}, equipment: {load: LOAD-C}}
equipment:
  - &load
    id: LOAD-A
    commands: load-commands.csv
    arguments: load-arguments.csv
    telemetry: load-telemetry.csv
    links:
      lan: {adapter: scpi, command: 'tcp://127.0.0.1:7031', telemetry: 'tcp://127.0.0.1:7031', lag_s: 0.3, poll: {READ: 0.1}}
  - <<: *load
    id: LOAD-B
    links:
      lan: {adapter: scpi, command: 'tcp://127.0.0.1:7032', telemetry: 'tcp://127.0.0.1:7032', lag_s: 0.3, poll: {READ: 0.1}}
  - <<: *load
    id: LOAD-C
    links:
      lan: {adapter: scpi, command: 'tcp://127.0.0.1:7033', telemetry: 'tcp://127.0.0.1:7033', lag_s: 0.3, poll: {READ: 0.1}}
