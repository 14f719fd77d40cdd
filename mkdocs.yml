site_name: metric-contracts
site_dir: build/site
use_directory_urls: false
strict: true
validation: {anchors: warn, omitted_files: warn}
theme: {name: material, font: false, features: [navigation.sections, content.code.copy]}
markdown_extensions: [pymdownx.superfences, {toc: {permalink: true}}]
nav:
  - index.md
  - Start: [start/quickstart.md, start/dbt-project.md, start/concepts.md]
  - Guides:
      - guides/alerts.md
      - guides/contracts.md
      - guides/pull-requests.md
      - guides/pipelines.md
      - guides/ingestion.md
      - guides/owners.md
      - guides/personal-data.md
      - guides/versions.md
      - guides/production.md
  - Reference:
      - commands.md
      - reference/options.md
      - reference/settings.md
      - reference/rules.md
      - reference/metrics.md
      - reference/lineage.md
      - reference/dbt.md
      - reference/engines.md
      - reference/files.md
      - reference/formats.md
      - reference/channels.md
      - reference/limits.md
  - Internals: [internals/architecture.md, internals/methods.md, internals/benchmarks.md]
