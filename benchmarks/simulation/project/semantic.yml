warehouse: duckdb:///warehouse.duckdb
default_owner: data
