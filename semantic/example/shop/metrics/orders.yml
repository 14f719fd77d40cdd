# A contract can sit on the metric itself, under `contracts`.
metrics:
  - name: order_confirmation_rate
    type: ratio
    label: Order Confirmation Rate
    type_params: {numerator: confirmed_orders, denominator: total_orders}
    contracts:
      owner: growth
      source_columns:
        - table: raw.orders
          column: order_status
          expected_values: [pending, confirmed, shipped, cancelled, refunded]
          pii_classification: none
      value_range: {min: 0.40, max: 0.95, alert_on_breach: true}
      freshness_sla_hours: 4
      max_change: {percent: 30, grain: day}
      anomaly: {grain: day}
      severity: {value_set: fail}

  - name: orders_placed
    type: simple
    label: Orders Placed
    type_params: {measure: total_orders}
    contracts:
      owner: growth
      value_range: {min: 120, max: 400, grain: day}  # judges the last complete day

  - name: app_orders
    type: simple
    label: App Orders
    type_params: {measure: total_orders}
    filter: "{{ Dimension('order__channel') }} = 'app'"
    contracts:
      owner: product
      source_columns:
        - {table: raw.orders, column: channel, expected_values: [web, app, store]}

  - name: app_order_share
    type: ratio
    label: App Order Share
    type_params: {numerator: app_orders, denominator: orders_placed}
    contracts:
      owner: product
      value_range: {min: 0.2, max: 0.5, grain: week}
