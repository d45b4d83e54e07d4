# A unit behind a serial-to-TCP bridge: little-endian, a layout for each kind, and replies without a number.
byte_order: le
command_frame:
  - {field: sync, bits: 16, value: 0xAA55}
  - {field: length, bits: 16, counts: frame}
  - {field: id, bits: 8}
  - {field: data, max_bytes: 200}
  - {field: checksum, type: sum8, from_byte: 2}
reply_frame:
  - {field: sync, bits: 8, value: 0x21}
  - {field: id, bits: 8}
  - {field: status, bits: 8, accepted: 0x06}
  - {field: checksum, type: xor8}
telemetry_frame:
  - {field: sync, bits: 16, value: 0x55AA}
  - {field: id, bits: 12}
  - {field: spare, bits: 4}
  - {field: length, bits: 16}
  - {field: data, max_bytes: 1024}
  - {field: checksum, type: crc32, from_byte: 2}
  - {field: sync, bits: 16, value: 0x0D0A}
