# The contracts of these metrics are in contracts/stock.yml.
metrics:
  - name: stock_value
    type: simple
    label: Stock Value
    type_params: {measure: value_at_cost}

  - name: low_stock_rate
    type: ratio
    label: Low Stock Rate
    type_params: {numerator: low_products, denominator: total_products}
