$schema: https://json-schema.org/draft/2020-12/schema
description: The `node` section of config.yaml
type: object
additionalProperties: false
required: [datasets, methods, bert, minilm, training, probes, measure]
properties:
  datasets: {type: array, uniqueItems: true, items: {type: string}}
  methods: {type: array, uniqueItems: true, items: {type: string}}
  bert: &encoder
    type: object
    additionalProperties: false
    required: [checkpoint, max_tokens]
    properties:
      checkpoint: {type: string, minLength: 1}
      max_tokens: {type: integer, minimum: 8, maximum: 512}
  minilm: *encoder
  training: &rules
    type: array
    items:
      type: object
      additionalProperties: false
      properties:
        datasets: {type: array, minItems: 1, items: {type: string}}
        kinds: {type: array, minItems: 1, items: {enum: [notes, images, points]}}
        methods: {type: array, minItems: 1, items: {type: string}}
        variants:
          type: array
          minItems: 1
          items:
            enum: [main, whole-visit, subsample, same-words, no-flow, plane, by-subject, longer,
                   convergence, rich, bert-rows, frozen, field-rate-0.3, field-rate-2]
        stand_in: {type: boolean}
        skip: {type: boolean}
        splits: {type: integer, minimum: 1}
        minutes: {type: integer, minimum: 1}
        rows: {type: [integer, "null"], minimum: 20}
        tuning_rows: {type: [integer, "null"], minimum: 20}
        subsample: {type: [integer, "null"], minimum: 100}
        settings: {type: object, additionalProperties: {type: [number, string, boolean]}}
        grid:
          type: [object, "null"]
          additionalProperties: {type: array, minItems: 1, uniqueItems: true}
        job_per: {type: array, uniqueItems: true, items: {enum: [dataset, method, variant, split]}}
  overrides: *rules
  probes:
    type: object
    additionalProperties:
      type: array
      uniqueItems: true
      items:
        enum: [words, field, along_time, neighbours, gradients, scaling, attention]
  measure:
    type: object
    additionalProperties: false
    required: [notes, states, repeats]
    properties:
      notes: {type: integer, minimum: 10}
      solver_rows: {type: integer, minimum: 1}   # has no effect
      states: {type: array, minItems: 3, uniqueItems: true, items: {type: integer, minimum: 2}}
      repeats: {type: integer, minimum: 1}
