# CCSDS space packets: bit fields, no sync word, no checksum and no replies.
frame:
  - {field: constant, bits: 3, value: 0}
  - {field: kind, bits: 1, command: 1, telemetry: 0}
  - {field: spare, bits: 1}
  - {field: id, bits: 11}
  - {field: constant, bits: 2, value: 3}
  - {field: sequence, bits: 14}
  - {field: length, bits: 16, counts: rest, minus: 1}
  - {field: data}
