warehouse: duckdb:///warehouse.duckdb

default_owner: data  # is told of findings that have no other owner

# To send an owner their findings, give them a channel:
#   growth: {webhook: "${GROWTH_HOOK_URL}"}
owners:
  growth: {}
  finance: {}
  product: {}
  supply: {}
  data: {}
