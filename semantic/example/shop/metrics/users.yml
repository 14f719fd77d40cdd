metrics:
  - name: monthly_buyers
    type: simple
    label: Monthly Buyers
    type_params: {measure: buyers}
    contracts:
      owner: product
      value_range: {min: 2000, max: 10000, grain: month}

  - name: repeat_buyer_rate
    type: ratio
    label: Repeat Buyer Rate
    type_params: {numerator: repeat_buyers, denominator: total_users}
    contracts:
      owner: product
      value_range: {min: 0.6, max: 1}
      freshness_sla_hours: 24
