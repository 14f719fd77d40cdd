sources:
  - name: raw
    schema: raw
    loaded_at_field: _loaded_at  # tells each table's age
    tables:
      - name: orders
        description: One row for each order, from the shop's backend.
      - name: users
        description: One row for each account, test accounts included.
      - name: inventory
        description: One row for each product, as last counted.
