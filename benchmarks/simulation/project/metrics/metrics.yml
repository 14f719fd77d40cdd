metrics:
  - name: orders
    label: Orders
    type: simple
    type_params: {measure: order_count}
    contracts:
      owner: sales
      anomaly: {grain: day}
      freshness_sla_hours: 12

  - name: revenue
    label: Revenue
    type: simple
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__status') }} not in ('cancelled', 'refunded')"
    contracts:
      owner: finance
      anomaly: {grain: day}
      freshness_sla_hours: 12
      value_range: {min: 5000, max: 500000, grain: day}
      source_columns:
        - {table: raw.orders, column: status, expected_values: [pending, confirmed, shipped, delivered, cancelled, refunded]}

  - name: average_order_value
    label: Average order value
    type: ratio
    type_params: {numerator: net_amount, denominator: order_count}
    contracts:
      owner: finance
      anomaly: {grain: day}
      value_range: {min: 20, max: 300, grain: day}

  - name: buyers
    label: Buyers
    type: simple
    type_params: {measure: buyer_count}
    contracts:
      owner: sales
      anomaly: {grain: day}

  - name: units
    label: Units
    type: simple
    type_params: {measure: quantity}
    contracts:
      owner: sales
      anomaly: {grain: day}

  - name: discounts
    label: Discounts
    type: simple
    type_params: {measure: discount}
    contracts:
      owner: finance
      anomaly: {grain: day}

  - name: cost_of_goods
    label: Cost of goods
    type: simple
    type_params: {measure: cost}
    contracts:
      owner: finance
      anomaly: {grain: day}
      freshness_sla_hours: 36

  - name: cancellation_rate
    label: Cancellation rate
    type: ratio
    type_params: {numerator: cancelled_count, denominator: order_count}
    contracts:
      owner: sales
      value_range: {min: 0, max: 0.3, grain: day}

  - name: gift_share
    label: Gift share
    type: ratio
    type_params: {numerator: gift_count, denominator: order_count}
    contracts:
      owner: sales
      anomaly: {grain: day}

  - name: web_orders
    label: Web orders
    type: simple
    type_params: {measure: order_count}
    filter: "{{ Dimension('order__channel') }} = 'web'"
    contracts:
      owner: sales
      anomaly: {grain: day}

  - name: app_revenue
    label: App revenue
    type: simple
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__channel') }} = 'app'"

  - name: us_revenue
    label: Us revenue
    type: simple
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__country') }} = 'US'"
    contracts:
      owner: finance
      anomaly: {grain: day}

  - name: electronics_revenue
    label: Electronics revenue
    type: simple
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__category') }} = 'electronics'"
    contracts:
      owner: sales
      anomaly: {grain: day}

  - name: delivered_orders
    label: Delivered orders
    type: simple
    type_params: {measure: order_count}
    filter: "{{ Dimension('order__status') }} = 'delivered'"

  - name: open_orders
    label: Open orders
    type: simple
    type_params: {measure: order_count}
    filter: "{{ Dimension('order__status') }} in ('pending', 'confirmed')"

  - name: payments
    label: Payments
    type: simple
    type_params: {measure: payment_count}
    contracts:
      owner: finance
      anomaly: {grain: day}
      freshness_sla_hours: 12

  - name: cash_collected
    label: Cash collected
    type: simple
    type_params: {measure: paid_amount}
    contracts:
      owner: finance
      anomaly: {grain: day}

  - name: payment_success_rate
    label: Payment success rate
    type: ratio
    type_params: {numerator: paid_count, denominator: payment_count}
    contracts:
      owner: finance
      anomaly: {grain: day}
      value_range: {min: 0.7, max: 1, grain: day}
      source_columns:
        - {table: raw.payments, column: outcome, expected_values: [succeeded, failed]}

  - name: card_payments
    label: Card payments
    type: simple
    type_params: {measure: payment_count}
    filter: "{{ Dimension('payment__method') }} = 'card'"

  - name: payment_fees
    label: Payment fees
    type: simple
    type_params: {measure: fee}
    contracts:
      owner: finance
      anomaly: {grain: day}

  - name: sessions
    label: Sessions
    type: simple
    type_params: {measure: session_count}
    contracts:
      owner: growth
      anomaly: {grain: day}
      freshness_sla_hours: 12

  - name: conversion_rate
    label: Conversion rate
    type: ratio
    type_params: {numerator: conversion_count, denominator: session_count}
    contracts:
      owner: growth
      anomaly: {grain: day}
      value_range: {min: 0.02, max: 0.6, grain: day}

  - name: pages_per_session
    label: Pages per session
    type: ratio
    type_params: {numerator: views, denominator: session_count}
    contracts:
      owner: growth
      anomaly: {grain: day}

  - name: session_minutes
    label: Session minutes
    type: simple
    type_params: {measure: mean_minutes}
    contracts:
      owner: growth
      anomaly: {grain: day}

  - name: mobile_sessions
    label: Mobile sessions
    type: simple
    type_params: {measure: session_count}
    filter: "{{ Dimension('session__device') }} = 'mobile'"
    contracts:
      owner: growth
      anomaly: {grain: day}

  - name: paid_sessions
    label: Paid sessions
    type: simple
    type_params: {measure: session_count}
    filter: "{{ Dimension('session__source') }} like 'paid%'"

  - name: organic_conversions
    label: Organic conversions
    type: simple
    type_params: {measure: conversion_count}
    filter: "{{ Dimension('session__source') }} = 'organic'"

  - name: signups
    label: Signups
    type: simple
    type_params: {measure: user_count}
    contracts:
      owner: growth
      anomaly: {grain: day}
      freshness_sla_hours: 12

  - name: subscription_rate
    label: Subscription rate
    type: ratio
    type_params: {numerator: subscriber_count, denominator: user_count}
    contracts:
      owner: growth
      anomaly: {grain: day}

  - name: pro_signups
    label: Pro signups
    type: simple
    type_params: {measure: user_count}
    filter: "{{ Dimension('user__plan') }} = 'pro'"
