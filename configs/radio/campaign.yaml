# A radio link: space packets in CCSDS transfer frames, with commands under COP-1. See docs/layers.md.
plugins: [ccsds, frames]
satellites:
  - id: SAT-1
    commands: commands.csv
    telemetry: telemetry.csv
    links:
      radio:
        adapter: ccsds
        command: tcp://127.0.0.1:7301    # the modem's port for CLTUs
        telemetry: tcp://127.0.0.1:7302  # and for frames
        layers:
          - name: frames
            options:
              telemetry:
                format: tm
                bytes: 1115
                crc: true
                asm: true
                randomised: true
                skip_bytes: 160          # Reed-Solomon, with an interleaving depth of 5
                clcw_id: 2047            # the packet CLCW in telemetry.csv
              command:
                spacecraft: 42
                channel: 0
                crc: true
                randomised: true
                cltu: true
                cop1: true
