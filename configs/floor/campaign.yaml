# A production line of six flight models, for `satrun demo --serve`. The history knows each by its serial number.
plugins: [frame500]
defaults:
  commands: ../demo/commands.csv
  arguments: ../demo/arguments.csv
  telemetry: ../demo/telemetry.csv
  limits: ../demo/limits.csv
  links:
    umbilical:
      adapter: frame500
      command: tcp://127.0.0.1:7601
      telemetry: udp://127.0.0.1:7602
      lag_s: 0.2
      options: {satellite: $n}
satellites:
  - {id: FM-1, serial: SN-0101, vars: {n: 1}}
  - {id: FM-2, serial: SN-0102, vars: {n: 2}}
  - {id: FM-3, serial: SN-0103, vars: {n: 3}}
  - {id: FM-4, serial: SN-0104, vars: {n: 4}}
  - {id: FM-5, serial: SN-0105, vars: {n: 5}}
  - {id: FM-6, serial: SN-0106, vars: {n: 6}}
