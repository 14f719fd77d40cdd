# dbt refuses keys that it does not know, so in a dbt project a contract goes under `config.meta`.
metrics:
  - name: revenue
    type: simple
    label: Revenue
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__status') }} in ('confirmed', 'shipped')"
    config:
      meta:
        contracts:
          owner: finance
          value_range: {min: 5000, max: 15000, grain: day}
          freshness_sla_hours: 24

  - name: average_order_value
    type: ratio
    label: Average Order Value
    type_params: {numerator: net_amount, denominator: total_orders}
    config:
      meta:
        contracts:
          owner: finance
          value_range: {min: 35, max: 65, grain: week}

  # It has no contract, and is watched all the same.
  - name: units_sold
    type: simple
    label: Units Sold
    type_params: {measure: units}
    config: {meta: {owner: supply}}

exposures:
  - name: weekly_review
    label: Weekly business review
    url: https://bi.example.com/weekly-review
    owner: {name: finance}
    depends_on: ["metric('revenue')", "metric('order_confirmation_rate')"]
