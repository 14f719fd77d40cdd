# Contracts can also live in a file of their own, apart from the metrics.
metric_contracts:
  - metric: stock_value
    owner: supply
    value_range: {min: 100000, max: 300000}
    freshness_sla_hours: 48

  - metric: low_stock_rate
    owner: supply
    value_range: {max: 0.25}
