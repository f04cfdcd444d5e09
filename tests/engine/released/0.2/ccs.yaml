version: 8
websearch:
  enabled: false
