sources:
  inbox:
    url: ./inbox

feeds:
  OrderIngest:
    table: orders

transfers:
  partner:
    source: inbox # pieces land in inbox/pieces, and are joined into inbox/<SourceName>
    commonHeader: true
    recordSeparator: LF
