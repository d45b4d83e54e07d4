# The protocol of the adapter frame500: one layout for every kind, fixed frames, fragments.
frame:
  - {field: sync, bits: 16, value: 0xEB90}
  - {field: kind, bits: 8, command: 1, reply: 2, telemetry: 3}
  - {field: status, bits: 8}
  - {field: satellite, bits: 16}
  - {field: id, bits: 16}
  - {field: sequence, bits: 32}
  - {field: index, bits: 16}
  - {field: count, bits: 16}
  - {field: length, bits: 16}
  - {field: data, bytes: 500}
  - {field: checksum, type: crc16}
