# yaml-language-server: $schema=../schemas/policy.schema.json
# Papers that wait for a manifest, with attributes that a model fills in. See docs/how-to/load-files.md.
collections:
  - prefix: papers/
    tenant: default
    audience: private
    owner: research@example.com
    purpose: Find papers whose results can be reproduced
    trust: unreviewed
    retention: forever
    start: manifest
    run_cap: 250
    attributes:
      has_code:
        type: boolean
        instruction: Do the authors say that the source code of this work is available?
      has_dataset:
        type: boolean
        instruction: Do the authors say that the data or dataset behind their results is available?
      code_availability:
        type: one_of
        values: [public, on_request, promised, none]
        instruction: How can a reader get the code?
      dataset_availability:
        type: one_of
        values: [public, on_request, restricted, none]
        instruction: How can a reader get the data?
      research_type:
        type: one_of
        values: [empirical, theoretical, survey, system, dataset, position]
        instruction: What kind of contribution is the main one?
      is_reproducible:
        type: boolean
        instruction: Are the methods, settings, code and data given fully enough to reproduce the main results?
      code_repository_url:
        type: string
        max_bytes: 150
        instruction: The http or https address of the authors' own code repository, such as on GitHub, as it is printed.
