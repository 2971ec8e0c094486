$schema: https://json-schema.org/draft/2020-12/schema
description: The Stop&Hop half. config.yaml explains each key.
type: object
additionalProperties: false
required: [datasets, methods, defaults, training, variants, overrides]
patternProperties: &values
  ^(population|minutes|mem_mb|batch_size|epochs|patience|splits)$: {type: integer, minimum: 1}
  ^seeds$: {type: integer, minimum: 1, maximum: 100}
  ^steps$: {type: integer, minimum: 1, maximum: 128}
  ^hidden$: {type: integer, minimum: 1, maximum: 1024}
  ^sigma$: &sigma {type: number, exclusiveMinimum: 0, maximum: 1}
  ^sigmas$: {type: array, uniqueItems: true, items: *sigma}
  ^(tuning_lambda|delay_price)$: &price {type: number, minimum: 0}
  ^(weight_decays|lambdas)$: {type: array, minItems: 1, uniqueItems: true, items: *price}
  ^first_hops$: {type: array, uniqueItems: true, items: *price}
  ^gap_fillers$: {type: integer, minimum: 0}
  ^learning_rates$:
    {type: array, minItems: 1, uniqueItems: true, items: {type: number, exclusiveMinimum: 0}}
  ^(thresholds|preset_times|earliness)$:
    {type: array, minItems: 1, uniqueItems: true, items: {type: number, minimum: 0, maximum: 1}}
  ^(ablations|hop_variants|longer|same_grid|released|pretrained|frozen|skip|together)$: {type: boolean}
  ^encoders$: &names {type: array, uniqueItems: true, items: {type: string}}
  ^baselines$: {type: array, uniqueItems: true, items: {enum: [preset, e-gru]}}
  ^device$: {enum: [auto, cpu, cuda]}
  ^settings$: {type: object}
  ^grid$: {type: object, additionalProperties: {type: array, minItems: 1}}
properties:
  datasets: *names
  methods: *names
  defaults:
    type: object
    additionalProperties: false
    patternProperties: *values
    required: [population, minutes, mem_mb, together, seeds, steps, hidden, batch_size, epochs, patience,
               sigma, learning_rates, weight_decays, first_hops, tuning_lambda, delay_price,
               lambdas, thresholds, preset_times, earliness, gap_fillers, sigmas, released,
               pretrained, hop_variants, ablations, longer, same_grid, encoders, frozen, baselines]
  variants:
    type: object
    additionalProperties:
      type: object
      propertyNames: {pattern: "^(?!.*tuning$)[A-Za-z0-9][A-Za-z0-9._-]{0,63}$(?!\\n)"}   # a folder's name
      additionalProperties: {type: object, additionalProperties: false, patternProperties: *values}
  training: &rules
    type: array
    items:
      type: object
      additionalProperties: false
      patternProperties: *values
      properties:
        datasets: *names
        methods: *names
        variants: *names
        stand_in: {type: boolean}
  overrides: *rules
