select sku, category, unit_cost, list_price
from {{ source('raw', 'inventory') }}
