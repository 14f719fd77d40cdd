warehouse: duckdb:///warehouse.duckdb

default_owner: data  # is told of findings that have no other owner
responder: data      # mends the pipeline, so is told of each finding on a source

# To send an owner their findings, give them a channel:
#   growth: {webhook: "${GROWTH_HOOK_URL}"}
owners:
  growth: {}
  finance: {}
  product: {}
  supply: {}
  data: {}
