semantic_models:
  - name: orders
    model: ref('fct_orders')
    defaults: {agg_time_dimension: ordered_at}
    entities: [{name: order, type: primary, expr: order_id}]
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
      - {name: channel, type: categorical}
      - {name: country, type: categorical}
      - {name: category, type: categorical}
    measures:
      - {name: order_count, agg: sum, expr: "1"}
      - {name: cancelled_count, agg: sum_boolean, expr: status = 'cancelled'}
      - {name: gift_count, agg: sum_boolean, expr: is_gift}
      - {name: buyer_count, agg: count_distinct, expr: user_id}
      - {name: net_amount, agg: sum}
      - {name: discount, agg: sum}
      - {name: quantity, agg: sum}
      - {name: cost, agg: sum}

  - name: payments
    model: ref('fct_payments')
    defaults: {agg_time_dimension: paid_at}
    entities: [{name: payment, type: primary, expr: payment_id}]
    dimensions:
      - {name: paid_at, type: time, type_params: {time_granularity: day}}
      - {name: method, type: categorical}
    measures:
      - {name: payment_count, agg: sum, expr: "1"}
      - {name: paid_count, agg: sum_boolean, expr: is_paid}
      - {name: paid_amount, agg: sum, expr: case when is_paid then amount else 0 end}
      - {name: fee, agg: sum}

  - name: sessions
    model: ref('fct_sessions')
    defaults: {agg_time_dimension: started_at}
    entities: [{name: session, type: primary, expr: session_id}]
    dimensions:
      - {name: started_at, type: time, type_params: {time_granularity: day}}
      - {name: device, type: categorical}
      - {name: source, type: categorical}
    measures:
      - {name: session_count, agg: sum, expr: "1"}
      - {name: conversion_count, agg: sum_boolean, expr: converted}
      - {name: views, agg: sum, expr: page_views}
      - {name: mean_minutes, agg: average, expr: minutes}

  - name: users
    model: ref('stg_users')
    defaults: {agg_time_dimension: signed_up_at}
    entities: [{name: user, type: primary, expr: user_id}]
    dimensions:
      - {name: signed_up_at, type: time, type_params: {time_granularity: day}}
      - {name: plan, type: categorical}
    measures:
      - {name: user_count, agg: sum, expr: "1"}
      - {name: subscriber_count, agg: sum_boolean, expr: is_subscribed}
