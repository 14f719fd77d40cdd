# What each mart offers to metrics: things to add up (measures) and to slice by (dimensions).
semantic_models:
  - name: orders
    model: ref('fct_orders')
    defaults: {agg_time_dimension: ordered_at}
    entities:
      - {name: order, type: primary, expr: order_id}
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
      - {name: channel, type: categorical}
      - {name: country, type: categorical}
    measures:
      - {name: total_orders, agg: sum, expr: "1"}
      - {name: confirmed_orders, agg: sum_boolean, expr: is_confirmed}
      - {name: net_amount, agg: sum}
      - {name: units, agg: sum, expr: quantity}
      - {name: buyers, agg: count_distinct, expr: user_id}

  - name: users
    model: ref('dim_users')
    defaults: {agg_time_dimension: signed_up_at}
    entities:
      - {name: user, type: primary, expr: user_id}
    dimensions:
      - {name: signed_up_at, type: time, type_params: {time_granularity: day}}
      - {name: country, type: categorical}
    measures:
      - {name: total_users, agg: sum, expr: "1"}
      - {name: repeat_buyers, agg: sum_boolean, expr: order_count > 1}

  - name: stock
    model: ref('fct_stock')
    defaults: {agg_time_dimension: counted_at}
    entities:
      - {name: product, type: primary, expr: sku}
    dimensions:
      - {name: counted_at, type: time, type_params: {time_granularity: day}}
      - {name: category, type: categorical}
    measures:
      - {name: total_products, agg: sum, expr: "1"}
      - {name: low_products, agg: sum_boolean, expr: is_low}
      - {name: value_at_cost, agg: sum}
