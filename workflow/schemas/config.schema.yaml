$schema: https://json-schema.org/draft/2020-12/schema
description: The top level of config.yaml. `early` and `node` have schemas of their own.
type: object
additionalProperties: false
required: [protocol, seed, splits, device, bootstrap, metrics, leaderboard, data, early, node]
properties:
  together:
    type: object
    propertyNames: {pattern: "^[a-z][a-z0-9_]*$"}   # each names a rule
    additionalProperties: {type: array, items: {type: string}}
  protocol: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$(?!\\n)"}
  seed: {type: integer, minimum: 0, maximum: 2147483647}
  splits: {type: integer, minimum: 1, maximum: 10}
  device: {enum: [auto, cpu, cuda]}
  bootstrap: {type: integer, minimum: 10, maximum: 100000}
  metrics: {type: array, uniqueItems: true, items: {type: string}}
  leaderboard:
    type: object
    additionalProperties: false
    required: [reference, prices]
    properties:
      reference: {type: string, minLength: 1}
      prices: {type: array, uniqueItems: true, items: {type: number, minimum: 0}}
  download_mb: {type: [number, "null"], minimum: 0}
  data:
    type: object
    additionalProperties: false
    required: [own]
    properties:
      mimic: {type: [string, "null"], minLength: 1}
      extrasensory: {type: [string, "null"], minLength: 1}
      ucr: {type: [string, "null"], minLength: 1}
      set_b: {type: boolean}
      own:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            notes: &text {type: string, minLength: 1}
            observations: *text
            labels: *text
            id: *text
            variable: *text
            label: *text
            text: *text
            start: *text
            event_time: *text
            until: *text
            group: *text
            unit: *text
            time: &texts {type: [string, array], items: *text}
            value: *texts
            static: *texts
            ignore: *texts
            use: *texts
            missing: {type: [string, number, array], items: {type: [string, number]}}
            positive: {type: [string, number, boolean]}
            padding: {enum: [trim, keep]}
            horizon: {type: [number, string], exclusiveMinimum: 0}
            encoding: {type: string}
            decimal: {type: string}
            dates: {type: string}
            origin: {enum: [auto, zero, first]}
  early: {type: object}
  node: {type: object}
