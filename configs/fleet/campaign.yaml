# A batch of 20 satellites of the demo's design, behind two front ends. Each takes one line of the roster.
plugins: [frame500]
defaults:
  commands: ../demo/commands.csv
  arguments: ../demo/arguments.csv
  telemetry: ../demo/telemetry.csv
  limits: ../demo/limits.csv
  links:
    umbilical:
      adapter: frame500
      command: $command
      telemetry: $telemetry
      lag_s: 0.3
      options: {satellite: $n}
satellites:
  - {id: UNIT-01, vars: {n: 1, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-02, vars: {n: 2, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-03, vars: {n: 3, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-04, vars: {n: 4, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-05, vars: {n: 5, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-06, vars: {n: 6, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-07, vars: {n: 7, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-08, vars: {n: 8, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-09, vars: {n: 9, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-10, vars: {n: 10, command: "tcp://127.0.0.1:7201", telemetry: "udp://127.0.0.1:7202"}}
  - {id: UNIT-11, vars: {n: 11, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-12, vars: {n: 12, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-13, vars: {n: 13, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-14, vars: {n: 14, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-15, vars: {n: 15, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-16, vars: {n: 16, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-17, vars: {n: 17, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-18, vars: {n: 18, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-19, vars: {n: 19, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
  - {id: UNIT-20, vars: {n: 20, command: "tcp://127.0.0.1:7203", telemetry: "udp://127.0.0.1:7204"}}
