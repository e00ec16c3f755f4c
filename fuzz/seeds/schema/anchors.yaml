---
type: object  # a comment
description: >-
  Folded
  text.
properties:
  a: &text {type: string, minLength: 0x1, nullable: true}
  'b':
    <<: *text
    enum:
      - "x\u00e9"
      - !!str 1
      - ~
required: [a]
