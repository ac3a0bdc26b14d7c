site_name: evallearn
site_description: Learn evaluation functions for board games from self-play, at engine speed.
strict: true
use_directory_urls: false  # so that the site also opens from files

theme:
  name: material
  font: false  # nothing is loaded from another host
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks: [scripts/mkdocs_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions:
              - scripts/mkdocs_hooks.py:HideMembers:
                  # Only the package itself calls these. They, and their types, may change.
                  members: [
                    Drawing.labels, Drawing.root, EndgameTable.__init__, EndgameTable.attach,
                    Feature.kernel, Feature.vet, FileSource.chunks, Game.declaration, Game.is_compiled,
                    Game.kernels, Game.module, Game.parts, Game.picture, Game.rules,
                    Model.form, Model.predict_rows, Position.stack, bind, seat,
                  ]
            filters: ["!^_"]
            docstring_section_style: list
            heading_level: 3
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

nav:
  - Getting started: index.md
  - How it works: how-it-works.md
  - Tutorials:
      - Try a feature: tutorial-feature.md
      - Discover features: tutorial-discover.md
      - Strengthen your engine: tutorial-engine.md
      - Add a game: tutorial-game.md
      - Search algorithms: algorithms.md
  - Guides:
      - Self-play: selfplay.md
      - Training: training.md
      - Matches: matches.md
      - Learning from zero: learning.md
      - Writing features: writing-features.md
      - Testing features: workbench.md
      - Discovering features: discovery.md
      - Reports: reports.md
      - Reviewing and playing: board.md
      - Any game: any-game.md
      - Plain Python: plain-python.md
      - Games with dice: chance.md
      - UCI engines: engines.md
      - Tuning an engine's weights: coefficients.md
      - Tuning a search: spsa.md
      - Exporting a model: porting.md
      - Importing and exporting: files.md
      - Long runs and clusters: long-runs.md
  - Reference:
      - Games: games.md
      - Built-in features: features.md
      - Players: players.md
      - The search: search.md
      - Stored formats: formats.md
      - Limits: limits.md
      - Platforms: platforms.md
      - Python API: api.md
      - Internals: internals.md
  - Benchmarks: benchmarks.md
