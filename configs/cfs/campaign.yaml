# NASA's core Flight System (cFS), release equuleus-rc1, with its lab applications, on a little-endian machine.
plugins: [cfs]
satellites:
  - id: CFS
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    links:
      lab:
        adapter: cfs
        command: udp://127.0.0.1:1234    # ci_lab
        telemetry: udp://127.0.0.1:1235  # to_lab, once TO_ENABLE_OUTPUT has told it the address
        # ci_lab looks for commands every 0.5 s, housekeeping is gathered every 1 s, and to_lab forwards it every
        # 0.5 s. That makes 2 s, and one more for a request for housekeeping that is lost on board.
        lag_s: 3
        stale_after_s: 5
