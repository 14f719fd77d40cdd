sources:
  - name: raw
    schema: raw
    loaded_at_field: _loaded_at
    tables: [{name: users}, {name: products}, {name: orders}, {name: payments}, {name: sessions}]
