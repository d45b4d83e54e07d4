# 中文示例：表头、关键字和名称都可以用中文，本文件的键名仍用英文。
# 如果表格是按 GBK 编码保存的，请把 encoding 改为 GB18030。
plugins: [frame500]
encoding: UTF-8
satellites:
  - id: 试验一号
    commands: 指令.csv
    arguments: 指令参数.csv
    telemetry: 遥测.csv
    limits: 门限.csv
    links:
      脐带:
        adapter: frame500
        command: tcp://127.0.0.1:7301
        telemetry: udp://127.0.0.1:7302
        lag_s: 0.5
        options: {satellite: 1}
