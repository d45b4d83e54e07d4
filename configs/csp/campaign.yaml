# The CubeSat Space Protocol, version 2, in KISS frames on a serial line. See docs/layers.md.
# A command's id is the node's port, and its answer is the packet with the same id.
plugins:
  - stuffing
  - name: framing
    options:
      csp:
        command_frame:
          - {field: spare, bits: 2, value: 2}      # priority
          - {field: satellite, bits: 14}           # to this node
          - {field: constant, bits: 14, value: 9}  # from satrun's own address
          - {field: id, bits: 6}                   # to this port
          - {field: spare, bits: 6, value: 40}     # from this one
          - {field: spare, bits: 6}                # flags
          - {field: data, max_bytes: 252}
          - {field: checksum, type: crc32c, from_byte: 6}
        telemetry_frame:
          - {field: spare, bits: 2, value: 2}
          - {field: constant, bits: 14, value: 9}
          - {field: satellite, bits: 14}
          - {field: spare, bits: 6, value: 40}
          - {field: id, bits: 6}
          - {field: spare, bits: 6}
          - {field: data, max_bytes: 252}
          - {field: checksum, type: crc32c, from_byte: 6}
satellites:
  - id: SAT-1
    commands: commands.csv
    arguments: arguments.csv
    telemetry: telemetry.csv
    links:
      bus:
        adapter: framing
        layers: [kiss]
        command: serial:///dev/ttyUSB0?baud=115200
        telemetry: serial:///dev/ttyUSB0?baud=115200
        options: {protocol: csp, satellite: 1}
